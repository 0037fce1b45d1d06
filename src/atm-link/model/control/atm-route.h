// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_ROUTE_H
#define ATM_ROUTE_H

#include "ns3/atm-net-device.h"
#include "ns3/atm-switch.h"

#include <optional>
#include <vector>

namespace ns3
{

/// A circuit, by its two ends.
struct AtmPvc
{
    struct End
    {
        Ptr<AtmNetDevice> device;
        Ptr<AtmCircuit> circuit;

        /// What a socket at this end binds or connects to.
        Address GetAddress() const
        {
            return circuit->GetAddress();
        }
    };

    End a;
    End b;
};

/// The contracts of a circuit's two directions.
struct AtmContracts
{
    /// The same both ways.
    AtmContracts(const AtmContract& both = {});
    AtmContracts(const AtmContract& forward, const AtmContract& backward);

    AtmContract forward;
    AtmContract backward;
};

/// One end of a channel: a host's device, or a port of a switch.
struct AtmPlug : SimpleRefCount<AtmPlug>
{
    Ptr<Node> node;
    Ptr<AtmChannel> channel;
    Ptr<AtmNetDevice> device;
    Ptr<AtmSwitch> atmSwitch;
    uint32_t port{0};
    double reservedRate{0}; //!< cells per second, on the outgoing link

    AtmLink& GetOutgoingLink() const;
};

/// A circuit's way over one channel.
struct AtmHop
{
    Ptr<AtmPlug> from;
    Ptr<AtmPlug> to;
    std::optional<AtmCircuitId> id{}; //!< the same both ways; if none, the next that is free
};

/// Where and why admission control refused a circuit.
struct AtmRejection
{
    size_t hop;
    bool isBackward;
    double neededRate;
    double freeRate;
};

/**
 * A circuit's hops from one host to another, with its contracts. A link admits circuits while
 * their reserved rates add up to no more than its own.
 */
class AtmRoute
{
  public:
    /// There must be a hop at least, with hosts at the two ends and switches between.
    AtmRoute(std::vector<AtmHop> hops, const AtmContracts& contracts);

    const std::vector<AtmHop>& GetHops() const;

    /// Set the contracts' rates aside on one hop, both ways, unless they do not fit.
    std::optional<AtmRejection> Reserve(size_t hop) const;
    void Free(size_t hop) const;

    /// Reserve every hop, or else none.
    std::optional<AtmRejection> ReserveAll() const;

    /// Enter the circuit in the switches' tables and open its ends. This reserves nothing.
    AtmPvc Open() const;

  private:
    std::vector<AtmHop> m_hops;
    AtmContracts m_contracts;
};

} // namespace ns3

#endif // ATM_ROUTE_H
