// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_PORT_QUEUES_H
#define ATM_PORT_QUEUES_H

#include "atm-class-queue.h"

#include <algorithm>

namespace ns3
{

/// Service: a port's queues, one for each class, which leave in strict order of priority.
class AtmPortQueues
{
  public:
    void SetScheduler(AtmScheduler scheduler)
    {
        for (AtmClassQueue& queue : m_queues)
        {
            queue.SetScheduler(scheduler);
        }
    }

    const AtmClassQueue& operator[](AtmService service) const
    {
        return m_queues[static_cast<size_t>(service)];
    }

    int64_t GetSize() const
    {
        return m_size;
    }

    bool HasCellsAbove(AtmService service) const
    {
        return std::any_of(m_queues.data(),
                           &(*this)[service],
                           std::mem_fn(&AtmClassQueue::GetSize));
    }

    void Push(const AtmCellRun& run, uint16_t cells, uint8_t marks = 0)
    {
        m_queues[static_cast<size_t>(run.leg->service)].Push(run, cells, marks);
        m_size += cells;
    }

    /// Remove the cells for the next slots: at least one, and all of one run.
    AtmCellRun Pop(int64_t maxCells)
    {
        AtmCellRun run = std::ranges::find_if(m_queues, &AtmClassQueue::GetSize)->Pop(maxCells);
        m_size -= run.count;
        return run;
    }

    /// The number of cells that leave before the first urgent one.
    std::optional<int64_t> CountBeforeUrgent() const
    {
        int64_t higher = 0;
        for (const AtmClassQueue& queue : m_queues)
        {
            if (const auto ahead = queue.CountBeforeUrgent())
            {
                return higher + *ahead;
            }
            higher += queue.GetSize();
        }
        return std::nullopt;
    }

    void ForEachRun(const std::function<void(const AtmCellRun&)>& visit) const
    {
        for (const AtmClassQueue& queue : m_queues)
        {
            queue.ForEachRun(visit);
        }
    }

  private:
    std::array<AtmClassQueue, ATM_SERVICE_COUNT> m_queues;
    int64_t m_size{0};
};

} // namespace ns3

#endif // ATM_PORT_QUEUES_H
