// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_PVC_ADDRESS_H
#define ATM_PVC_ADDRESS_H

#include "atm-cell.h"

#include "ns3/address.h"

namespace ns3
{

/**
 * A host's own end of a permanent circuit, written interface.VPI.VCI as in linux-atm. Sockets at
 * both ends bind or connect to their own end's address.
 */
class AtmPvcAddress
{
  public:
    AtmPvcAddress() = default;

    /// The interface is the device's index on its node.
    AtmPvcAddress(uint32_t interface, AtmCircuitId id);

    uint32_t GetInterface() const;
    AtmCircuitId GetCircuitId() const;

    bool operator==(const AtmPvcAddress&) const = default;

    operator Address() const;
    static bool IsMatchingType(const Address& address);
    static AtmPvcAddress ConvertFrom(const Address& address);

  private:
    static uint8_t GetType();

    uint32_t m_interface{0};
    AtmCircuitId m_id;
};

std::ostream& operator<<(std::ostream& os, const AtmPvcAddress& address);

} // namespace ns3

#endif // ATM_PVC_ADDRESS_H
