// SPDX-License-Identifier: GPL-2.0-only

#include "emulation.h"

namespace ns3
{

Emulation::Emulation(const PlanLine& line, std::vector<LiveFlow*> flows)
    : m_flows(std::move(flows)),
      m_timeout(line.GetTime("timeout")),
      m_lag(line.GetTime("lag_limit"))
{
}

void
Emulation::Start(std::ostream& out, Time duration)
{
    out << "ready\n" << std::flush;
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::nanoseconds(m_timeout.GetNanoSeconds());
    for (const LiveFlow* flow : m_flows)
    {
        for (LiveEnd* end : flow->GetLiveEnds())
        {
            end->AwaitPeer(deadline);
            end->Watch([this] { m_lag.NoteActivity(); });
        }
    }
    Simulator::ScheduleNow(&Emulation::StopIfOver, this);
    Simulator::Schedule(duration, &Emulation::WindDown, this);
}

void
Emulation::WriteResults(std::ostream& out) const
{
    const AtmLagMonitor::Report& lag = m_lag.GetReport();
    out << " stop_ns=" << Now().GetNanoSeconds() << " max_lag_ns=" << lag.maxLag.GetNanoSeconds()
        << " lag_samples=" << lag.samples << " late_samples=" << lag.lateSamples;
}

void
Emulation::WriteErrors(std::ostream& out) const
{
    for (const LiveFlow* flow : m_flows)
    {
        for (const LiveEnd* end : flow->GetLiveEnds())
        {
            out << end->GetError() << (end->GetError().empty() ? "" : "\n");
        }
    }
}

void
Emulation::WindDown()
{
    const AtmCensus census;
    for (LiveFlow* flow : m_flows)
    {
        flow->WindDown(census);
    }
}

void
Emulation::StopIfOver()
{
    const AtmCensus census;
    bool allAreOver = true;
    for (LiveFlow* flow : m_flows)
    {
        allAreOver &= flow->IsOver(census, m_timeout);
    }
    if (allAreOver)
    {
        Simulator::Stop();
    }
    Simulator::Schedule(MilliSeconds(100), &Emulation::StopIfOver, this);
}

} // namespace ns3
