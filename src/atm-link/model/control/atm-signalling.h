// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_SIGNALLING_H
#define ATM_SIGNALLING_H

#include "ns3/nstime.h"
#include "ns3/object.h"

#include <functional>

namespace ns3
{

/// A node's call control, which handles signalling messages one at a time. It is aggregated.
class AtmSignalling : public Object
{
  public:
    static TypeId GetTypeId();

    /// Call the function once this message, and all that came before it, have been processed.
    void Process(std::function<void()> function);

  private:
    Time m_processingTime;
    Time m_busyUntil;
};

} // namespace ns3

#endif // ATM_SIGNALLING_H
