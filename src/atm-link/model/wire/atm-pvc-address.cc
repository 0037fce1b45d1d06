// SPDX-License-Identifier: GPL-2.0-only

#include "atm-pvc-address.h"

#include "ns3/assert.h"
#include "ns3/atm-ns3-versions.h"

namespace ns3
{

namespace
{

constexpr uint8_t SERIALIZED_SIZE = 5;

} // namespace

AtmPvcAddress::AtmPvcAddress(uint32_t interface, AtmCircuitId id)
    : m_interface(interface),
      m_id(id)
{
    NS_ASSERT(interface <= UINT16_MAX);
}

uint32_t
AtmPvcAddress::GetInterface() const
{
    return m_interface;
}

AtmCircuitId
AtmPvcAddress::GetCircuitId() const
{
    return m_id;
}

AtmPvcAddress::
operator Address() const
{
    const uint8_t bytes[SERIALIZED_SIZE] = {uint8_t(m_interface >> 8),
                                            uint8_t(m_interface),
                                            m_id.vpi,
                                            uint8_t(m_id.vci >> 8),
                                            uint8_t(m_id.vci)};
    return {GetType(), bytes, SERIALIZED_SIZE};
}

bool
AtmPvcAddress::IsMatchingType(const Address& address)
{
    return address.IsMatchingType(GetType());
}

AtmPvcAddress
AtmPvcAddress::ConvertFrom(const Address& address)
{
    NS_ASSERT(IsMatchingType(address));
    uint8_t bytes[Address::MAX_SIZE];
    address.CopyTo(bytes);
    return {uint32_t(bytes[0] << 8 | bytes[1]), {bytes[2], uint16_t(bytes[3] << 8 | bytes[4])}};
}

uint8_t
AtmPvcAddress::GetType()
{
    static const uint8_t type = RegisterAtmAddressType("AtmPvcAddress", SERIALIZED_SIZE);
    return type;
}

std::ostream&
operator<<(std::ostream& os, const AtmPvcAddress& address)
{
    return os << address.GetInterface() << '.' << address.GetCircuitId();
}

} // namespace ns3
