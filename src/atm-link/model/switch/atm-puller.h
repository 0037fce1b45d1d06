// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_PULLER_H
#define ATM_PULLER_H

#include "atm-port-input.h"

#include <queue>
#include <vector>

namespace ns3
{

template <typename T>
using AtmMinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Asks a port's inputs for the cells that are bound for it, and leaves alone those that have none.
class AtmPuller
{
  public:
    explicit AtmPuller(AtmTick cellTime);

    /// The input expects cells, and none arrives before the tick.
    void Add(AtmPortInput& input, AtmTick since);

    /// No cell that is expected arrives before this.
    AtmTick GetEarliestArrival() const;

    /// Have each input send the cells that arrive before the tick.
    void Pull(AtmTick until);

  private:
    void WakeQuietInputs(AtmTick until);
    bool KeepPulling(AtmPortInput& input, AtmTick until);

    AtmTick m_cellTime;
    std::vector<AtmPortInput*> m_pulled; //!< inputs that expect cells soon
    AtmMinHeap<std::pair<AtmTick, AtmPortInput*>>
        m_quiet;              //!< those that expect them later, by when
    AtmTick m_pulledSince{0}; //!< no cell that they expect arrives before this
    uint32_t m_pullDepth{0};  //!< above one only in a ring of switches
};

} // namespace ns3

#endif // ATM_PULLER_H
