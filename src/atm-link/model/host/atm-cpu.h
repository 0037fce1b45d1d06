// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_CPU_H
#define ATM_CPU_H

#include "ns3/simulator.h"

#include <deque>
#include <functional>

namespace ns3
{

/// One processor. The kernel's work is served in order, and applications get what time is left.
class AtmCpu
{
  public:
    /// It does all work that is given to it from now on so many times as fast.
    void SetSpeed(double speed);
    double GetSpeed() const;

    /// The time that it takes for a cost.
    Time Scale(const Time& cost) const;

    /// Call the function once the kernel has finished its earlier work and spent the cost.
    template <typename Function>
    void Run(const Time& cost, Function function)
    {
        if (m_kernelJobs == 0 && cost.IsZero())
        {
            function();
            return;
        }
        ++m_kernelJobs;
        Simulator::Schedule(AddKernelWork(Scale(cost)), [this, function] {
            --m_kernelJobs;
            function();
        });
    }

    /// The same for an application, whose work waits for other applications' and yields to the
    /// kernel.
    void RunApplication(const Time& cost, std::function<void()> function);

    /// The time that it has worked so far.
    Time GetBusyTime() const;

    /// Forget the applications' work.
    void Clear();

  private:
    struct Job
    {
        Time cost;
        std::function<void()> function;
    };

    /// Returns the time until it is done.
    Time AddKernelWork(const Time& cost);
    void StartJob();
    void TryToFinishJob();

    double m_speed{1};
    uint64_t m_kernelJobs{0};
    Time m_kernelEnd;
    std::deque<Job> m_jobs; //!< the applications'; the first has begun
    Time m_jobEnd;          //!< unless more kernel work comes
    Time m_work;            //!< all that has begun or is the kernel's
};

} // namespace ns3

#endif // ATM_CPU_H
