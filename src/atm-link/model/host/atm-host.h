// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_HOST_H
#define ATM_HOST_H

#include "atm-cpu.h"
#include "atm-stack-costs.h"

#include <map>
#include <string>

namespace ns3
{

/// A host's CPU, what its work costs whatever the stack, and its buffers. It is aggregated to the
/// node.
class AtmHost : public Object
{
  public:
    static TypeId GetTypeId();

    /// The costs of a stack, such as "aal5", "ip" or "atp", to read or to set.
    Ptr<AtmStackCosts> GetCosts(const std::string& stack);

    AtmCpu& GetCpu();

    /// What an application pays to write or read so many bytes: a call and a copy.
    Time GetCallCost(uint32_t bytes) const;

    /// The same for a write, which to IP also pays for the kernel's buffers.
    Time GetWriteCost(uint32_t bytes, bool isIp) const;

    /// What the kernel pays for a frame, sent or received, beyond its stack's own cost.
    Time GetFrameCost(uint32_t bytes, bool hasChecksum) const;

    uint32_t GetTransmitBuffer() const;

    /// Hold room for a frame while it waits for the CPU. Returns false if the buffer is full.
    bool HoldReceiveBuffer(uint32_t bytes);
    void ReleaseReceiveBuffer(uint32_t bytes);

  protected:
    void DoDispose() override;

  private:
    void SetCpuSpeed(double speed);
    double GetCpuSpeed() const;

    Time m_perCall;
    double m_copyPerByte{0};
    double m_checksumPerByte{0};
    double m_driverPerByte{0};
    Time m_perBuffer;
    uint32_t m_bufferSize{0};
    uint32_t m_smallBufferSize{0};
    uint32_t m_transmitBuffer{0};
    uint32_t m_receiveBuffer{0};
    uint64_t m_receiveBacklog{0};
    std::map<std::string, Ptr<AtmStackCosts>> m_costs;
    AtmCpu m_cpu;
};

} // namespace ns3

#endif // ATM_HOST_H
