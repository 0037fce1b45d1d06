// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_CHANNEL_H
#define ATM_CHANNEL_H

#include "atm-link.h"

#include "ns3/atm-link-type.h"
#include "ns3/channel.h"
#include "ns3/net-device.h"

#include <memory>
#include <vector>

namespace ns3
{

/// A full-duplex line between two adapters or switch ports.
class AtmChannel : public Channel
{
  public:
    /// The two directions, as one end sees them.
    struct End
    {
        AtmLink* out;
        AtmLink* in;
    };

    using DropTracedCallback = void (*)(Time when, AtmCircuitId circuit, AtmDropReason reason);

    static TypeId GetTypeId();

    /// Take a free end, for a device or, given null, for a switch port.
    End Attach(Ptr<NetDevice> device);

    /// Call once the channel is attached.
    int64_t AssignStreams(int64_t stream);

    /// Switch ports are not net devices, and do not count.
    std::size_t GetNDevices() const override;
    Ptr<NetDevice> GetDevice(std::size_t i) const override;

  protected:
    void DoDispose() override;

  private:
    AtmLink::Settings GetLinkSettings() const;
    bool IsLoose() const;
    bool Update();
    bool UpdateIfUnused();

    AtmLinkType m_type{AtmLinkType::OC3};
    Time m_delay;
    double m_bitErrorRate{0};
    bool m_eventPerCell{false};

    std::array<std::unique_ptr<AtmLink>, 2> m_links;
    std::size_t m_attached{0};
    std::vector<Ptr<NetDevice>> m_devices;
    AtmDropTrace m_cellDropTrace;
};

} // namespace ns3

#endif // ATM_CHANNEL_H
