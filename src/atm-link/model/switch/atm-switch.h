// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_SWITCH_H
#define ATM_SWITCH_H

#include "atm-switch-port.h"

#include "ns3/atm-channel.h"
#include "ns3/object.h"

#include <memory>
#include <vector>

namespace ns3
{

/**
 * An output-buffered switch, aggregated to a node.
 *
 * An attribute applies to the ports that are added after it is set, so ports may differ. Set after
 * the last port, it applies to all, unless they differ. It is refused once the switch has had a
 * cell.
 */
class AtmSwitch : public Object
{
  public:
    static TypeId GetTypeId();

    /// Attach a new port to a free end of the channel, and return its number.
    uint32_t AddPort(Ptr<AtmChannel> channel);

    uint32_t GetNPorts() const;
    AtmSwitchPort& GetPort(uint32_t port) const;
    Ptr<AtmChannel> GetChannel(uint32_t port) const;

    /**
     * Switch a circuit's cells, in one direction, and relabel them. Do so before any is sent.
     * ABR needs a route back as well, with the same label on each link.
     */
    void AddRoute(uint32_t inPort,
                  AtmCircuitId inId,
                  uint32_t outPort,
                  AtmCircuitId outId,
                  const AtmContract& contract = {});

    /// For each port in order: one stream, and any that its discard rule takes.
    int64_t AssignStreams(int64_t stream);

  protected:
    void DoDispose() override;

  private:
    struct Attachment
    {
        Ptr<AtmChannel> channel;
        AtmLink* in;
        std::unique_ptr<AtmSwitchPort> out;
    };

    struct Route
    {
        uint32_t inPort;
        AtmCircuitId inId;
        uint32_t outPort;
        AtmContract contract;
    };

    AtmSwitchPort::Settings GetPortSettings() const;
    bool IsUsed() const;
    bool Update();
    void ChangePorts(AtmSwitchPort::Settings settings);
    void AddStages(const Route& route);

    uint32_t m_buffer{0};
    double m_cellLoss{0};
    AtmDiscardPolicy m_discard{};
    uint32_t m_threshold{0};
    uint32_t m_frameRoom{0};
    double m_fairnessFactor{0};
    uint32_t m_clpThreshold{0};
    AtmScheduler m_scheduler{};
    AtmPolicing m_policing{};
    AtmAbrFeedback m_abrFeedback{};
    uint32_t m_efciThreshold{0};
    double m_ericaUtilization{0};
    uint32_t m_ericaInterval{0};
    uint32_t m_ericaTargetQueue{0};
    double m_ericaDelta{0};

    std::vector<Attachment> m_ports;
    std::optional<AtmSwitchPort::Settings> m_beforeChange; //!< if no port has been added since
    bool m_portsDiffer{false};
    std::vector<Route> m_routes;
    std::vector<std::unique_ptr<AtmCellSink>> m_stages; //!< policers and RM markers
    AtmDropTrace m_cellDropTrace;
};

} // namespace ns3

#endif // ATM_SWITCH_H
