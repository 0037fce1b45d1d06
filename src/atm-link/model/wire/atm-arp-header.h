// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_ARP_HEADER_H
#define ATM_ARP_HEADER_H

#include "ns3/header.h"
#include "ns3/ipv4-address.h"

#include <array>
#include <optional>

namespace ns3
{

/// An end system's address in the NSAP format: a 13-byte prefix, a MAC address and a selector.
using AtmNsapAddress = std::array<uint8_t, 20>;

/// An ATMARP or InATMARP packet (RFC 1577, 6.6), without subaddresses.
class AtmArpHeader : public Header
{
  public:
    enum class Operation : uint16_t
    {
        REQUEST = 1,
        REPLY = 2,
        INVERSE_REQUEST = 8,
        INVERSE_REPLY = 9,
        NAK = 10,
    };

    /// An address that is not known has a length of zero.
    struct Party
    {
        std::optional<AtmNsapAddress> atm{};
        std::optional<Ipv4Address> ip{};
    };

    static TypeId GetTypeId();

    TypeId GetInstanceTypeId() const override;
    uint32_t GetSerializedSize() const override;
    void Serialize(Buffer::Iterator start) const override;

    /// Returns zero for a packet that is cut short, or that has addresses of another kind.
    uint32_t Deserialize(Buffer::Iterator start) override;
    void Print(std::ostream& os) const override;

    Operation operation{Operation::REQUEST};
    Party source;
    Party target;
};

} // namespace ns3

#endif // ATM_ARP_HEADER_H
