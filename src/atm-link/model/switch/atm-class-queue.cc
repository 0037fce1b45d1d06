// SPDX-License-Identifier: GPL-2.0-only

#include "atm-class-queue.h"

namespace ns3
{

void
AtmClassQueue::SetScheduler(AtmScheduler scheduler)
{
    m_scheduler = scheduler;
}

std::optional<int64_t>
AtmClassQueue::CountBeforeUrgent() const
{
    if (m_scheduler == AtmScheduler::FIFO)
    {
        return m_fifo.CountBeforeUrgent();
    }
    const auto sentInTurn = [this](size_t place) { return place == 0 ? m_sentInTurn : 0; };

    // The round, and the place in it, of the first turn that sends an urgent cell.
    std::optional<std::pair<int64_t, size_t>> first;
    for (size_t place = 0; place < m_round.GetSize(); ++place)
    {
        const Lane& lane = m_lanes[m_round[place]];
        if (const auto ahead = lane.cells.CountBeforeUrgent())
        {
            const std::pair turn{(*ahead + sentInTurn(place)) / lane.weight, place};
            first = std::min(first.value_or(turn), turn);
        }
    }
    if (!first)
    {
        return std::nullopt;
    }
    int64_t cells = 0;
    for (size_t place = 0; place < m_round.GetSize(); ++place)
    {
        const Lane& lane = m_lanes[m_round[place]];
        const int64_t turns = first->first + (place < first->second);
        cells += place == first->second
                     ? *lane.cells.CountBeforeUrgent()
                     : std::min(lane.cells.GetSize(), turns * lane.weight - sentInTurn(place));
    }
    return cells;
}

void
AtmClassQueue::ForEachRun(const std::function<void(const AtmCellRun&)>& visit) const
{
    m_fifo.GetRuns().ForEach(visit);
    m_round.ForEach([&](uint32_t number) { m_lanes[number].cells.GetRuns().ForEach(visit); });
}

AtmCellQueue&
AtmClassQueue::JoinRound(const AtmLeg& leg)
{
    if (leg.queued == 0)
    {
        m_lanes.resize(std::max<size_t>(m_lanes.size(), leg.number + 1));
        m_lanes[leg.number].weight = leg.weight;
        m_round.Push(leg.number);
    }
    return m_lanes[leg.number].cells;
}

AtmCellRun
AtmClassQueue::PopTurn(int64_t maxCells)
{
    const uint32_t number = m_round.Front();
    Lane& lane = m_lanes[number];
    const bool alone = m_round.GetSize() == 1; // its turns follow one another
    AtmCellRun run =
        lane.cells.Pop(alone ? maxCells : std::min(maxCells, lane.weight - m_sentInTurn));
    m_sentInTurn += run.count;
    if (lane.cells.GetSize() == 0)
    {
        m_sentInTurn = 0;
        m_round.Pop();
    }
    else if (m_sentInTurn >= lane.weight)
    {
        m_sentInTurn = alone ? m_sentInTurn % lane.weight : 0;
        m_round.Pop();
        m_round.Push(number);
    }
    return run;
}

} // namespace ns3
