// SPDX-License-Identifier: GPL-2.0-only

#include "atm-cpu.h"

#include <cmath>

namespace ns3
{

void
AtmCpu::SetSpeed(double speed)
{
    m_speed = speed;
}

double
AtmCpu::GetSpeed() const
{
    return m_speed;
}

Time
AtmCpu::Scale(const Time& cost) const
{
    return TimeStep(std::llround(cost.GetDouble() / m_speed));
}

void
AtmCpu::RunApplication(const Time& cost, std::function<void()> function)
{
    m_jobs.push_back({Scale(cost), std::move(function)});
    if (m_jobs.size() == 1)
    {
        StartJob();
    }
}

Time
AtmCpu::GetBusyTime() const
{
    return m_work - Max(Max(m_kernelEnd, m_jobEnd) - Now(), Time());
}

void
AtmCpu::Clear()
{
    m_jobs.clear();
}

Time
AtmCpu::AddKernelWork(const Time& cost)
{
    const Time now = Now();
    m_work += cost;
    m_kernelEnd = Max(m_kernelEnd, now) + cost;
    if (m_jobEnd > now)
    {
        m_jobEnd += cost;
    }
    return m_kernelEnd - now;
}

void
AtmCpu::StartJob()
{
    m_work += m_jobs.front().cost;
    m_jobEnd = Max(m_kernelEnd, Now()) + m_jobs.front().cost;
    Simulator::Schedule(m_jobEnd - Now(), &AtmCpu::TryToFinishJob, this);
}

void
AtmCpu::TryToFinishJob()
{
    if (m_jobEnd > Now())
    {
        Simulator::Schedule(m_jobEnd - Now(), &AtmCpu::TryToFinishJob, this);
        return;
    }
    // The job stays first while its function runs, so that any work which that adds waits its turn.
    m_jobs.front().function();
    m_jobs.pop_front();
    if (!m_jobs.empty())
    {
        StartJob();
    }
}

} // namespace ns3
