// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_CELL_QUEUE_H
#define ATM_CELL_QUEUE_H

#include "ns3/atm-ring.h"
#include "ns3/atm-train.h"

#include <algorithm>
#include <optional>

namespace ns3
{

/// A first-in, first-out queue of cells that knows how far off the next urgent one is.
class AtmCellQueue
{
  public:
    int64_t GetSize() const
    {
        return m_pushed - m_popped;
    }

    /// Add the first cells of a run, with any further marks.
    void Push(const AtmCellRun& run, uint16_t cells, uint8_t marks)
    {
        marks |= run.marks;
        AtmCellRun* back = m_runs.IsEmpty() ? nullptr : &m_runs.Back();
        if (back && back->leg == run.leg && back->IsFollowedBy(run) && back->marks == marks)
        {
            back->count += cells;
        }
        else
        {
            back = &(m_runs.Push() = run);
            back->count = cells;
            back->marks = marks;
        }
        back->endsFrame = run.endsFrame && cells == run.count;
        m_pushed += cells;
        if (run.IsUrgent() && cells == run.count)
        {
            m_urgent.Push(m_pushed - 1);
        }
    }

    /// Remove the first run, or its first cells if it is longer.
    AtmCellRun Pop(int64_t maxCells)
    {
        AtmCellRun& front = m_runs.Front();
        AtmCellRun run = front.Take(std::min<int64_t>(front.count, maxCells));
        if (front.count == 0)
        {
            m_runs.Pop();
        }
        m_popped += run.count;
        if (run.IsUrgent())
        {
            m_urgent.Pop();
        }
        return run;
    }

    /// The number of cells ahead of the first urgent one.
    std::optional<int64_t> CountBeforeUrgent() const
    {
        return m_urgent.IsEmpty() ? std::nullopt : std::optional(m_urgent.Front() - m_popped);
    }

    const AtmRing<AtmCellRun>& GetRuns() const
    {
        return m_runs;
    }

  private:
    AtmRing<AtmCellRun> m_runs;
    AtmRing<int64_t> m_urgent; //!< positions, counted over all cells ever pushed
    int64_t m_pushed{0};
    int64_t m_popped{0};
};

} // namespace ns3

#endif // ATM_CELL_QUEUE_H
