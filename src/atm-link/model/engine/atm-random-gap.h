// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_RANDOM_GAP_H
#define ATM_RANDOM_GAP_H

#include "ns3/random-variable-stream.h"

#include <cstdint>

namespace ns3
{

/// Independent trials that rarely hit, at one random draw for each hit instead of each trial.
class AtmRandomGap
{
  public:
    /// Draw the first gap. Until this is called, no trial hits.
    void Start(double probability, Ptr<UniformRandomVariable> random);

    /// The number of trials that will miss before the next hit.
    uint64_t GetMisses() const
    {
        return m_misses;
    }

    /// Pass over at most GetMisses() trials.
    void Skip(uint64_t trials)
    {
        m_misses -= trials;
    }

    /// Make one trial.
    bool Hits()
    {
        if (m_misses > 0)
        {
            --m_misses;
            return false;
        }
        Draw();
        return true;
    }

  private:
    /// More bits than a link carries in the longest simulation.
    static constexpr uint64_t ENDLESS = uint64_t{1} << 62;

    void Draw();

    Ptr<UniformRandomVariable> m_random;
    double m_logMissProbability{0};
    uint64_t m_misses{ENDLESS};
};

} // namespace ns3

#endif // ATM_RANDOM_GAP_H
