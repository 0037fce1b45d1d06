// SPDX-License-Identifier: GPL-2.0-only

#include "atm-arp-header.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(AtmArpHeader);

namespace
{

constexpr uint16_t HARDWARE_ATM_FORUM = 19;
constexpr uint16_t PROTOCOL_IP = 0x0800;
constexpr uint32_t FIXED_SIZE = 12;
constexpr uint8_t ATM_LENGTH = std::tuple_size_v<AtmNsapAddress>;
constexpr uint8_t IP_LENGTH = 4;

uint8_t
GetAtmLength(const AtmArpHeader::Party& party)
{
    return party.atm ? ATM_LENGTH : 0;
}

uint8_t
GetIpLength(const AtmArpHeader::Party& party)
{
    return party.ip ? IP_LENGTH : 0;
}

/// Make room for an address of the length. Returns false unless that is zero or the usual one.
template <typename T>
bool
Expect(std::optional<T>& address, uint8_t length, uint8_t usual)
{
    address = length == 0 ? std::nullopt : std::optional(T());
    return length == 0 || length == usual;
}

} // namespace

TypeId
AtmArpHeader::GetTypeId()
{
    static TypeId tid = TypeId("ns3::AtmArpHeader")
                            .SetParent<Header>()
                            .SetGroupName("AtmLink")
                            .AddConstructor<AtmArpHeader>();
    return tid;
}

TypeId
AtmArpHeader::GetInstanceTypeId() const
{
    return GetTypeId();
}

uint32_t
AtmArpHeader::GetSerializedSize() const
{
    return FIXED_SIZE + GetAtmLength(source) + GetIpLength(source) + GetAtmLength(target) +
           GetIpLength(target);
}

void
AtmArpHeader::Serialize(Buffer::Iterator start) const
{
    start.WriteHtonU16(HARDWARE_ATM_FORUM);
    start.WriteHtonU16(PROTOCOL_IP);
    start.WriteU8(GetAtmLength(source));
    start.WriteU8(0);
    start.WriteHtonU16(static_cast<uint16_t>(operation));
    start.WriteU8(GetIpLength(source));
    start.WriteU8(GetAtmLength(target));
    start.WriteU8(0);
    start.WriteU8(GetIpLength(target));
    for (const Party* party : {&source, &target})
    {
        if (party->atm)
        {
            start.Write(party->atm->data(), ATM_LENGTH);
        }
        if (party->ip)
        {
            start.WriteHtonU32(party->ip->Get());
        }
    }
}

uint32_t
AtmArpHeader::Deserialize(Buffer::Iterator start)
{
    if (start.GetRemainingSize() < FIXED_SIZE)
    {
        return 0;
    }
    bool isKnown = start.ReadNtohU16() == HARDWARE_ATM_FORUM;
    isKnown &= start.ReadNtohU16() == PROTOCOL_IP;
    isKnown &= Expect(source.atm, start.ReadU8(), ATM_LENGTH);
    isKnown &= start.ReadU8() == 0;
    operation = static_cast<Operation>(start.ReadNtohU16());
    isKnown &= Expect(source.ip, start.ReadU8(), IP_LENGTH);
    isKnown &= Expect(target.atm, start.ReadU8(), ATM_LENGTH);
    isKnown &= start.ReadU8() == 0;
    isKnown &= Expect(target.ip, start.ReadU8(), IP_LENGTH);
    if (!isKnown || start.GetRemainingSize() < GetSerializedSize() - FIXED_SIZE)
    {
        return 0;
    }
    for (Party* party : {&source, &target})
    {
        if (party->atm)
        {
            start.Read(party->atm->data(), ATM_LENGTH);
        }
        if (party->ip)
        {
            party->ip->Set(start.ReadNtohU32());
        }
    }
    return GetSerializedSize();
}

void
AtmArpHeader::Print(std::ostream& os) const
{
    os << "operation " << static_cast<int>(operation) << " from "
       << source.ip.value_or(Ipv4Address::GetAny()) << " to "
       << target.ip.value_or(Ipv4Address::GetAny());
}

} // namespace ns3
