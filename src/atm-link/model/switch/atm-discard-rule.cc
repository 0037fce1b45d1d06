// SPDX-License-Identifier: GPL-2.0-only

#include "atm-discard-rule.h"

#include "atm-discard.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(AtmDiscardRule);

namespace
{

/// A rule that is one test of a frame's first cell.
class FrameRule : public AtmDiscardRule
{
  public:
    using Test = bool (*)(const AtmArrival&);

    FrameRule(Scope scope, Test refuses)
        : m_refuses(refuses)
    {
        m_traits = {.scope = scope, .letsTrainsPass = true};
    }

    Verdict Judge(const AtmArrival& arrival) override
    {
        return m_refuses(arrival) ? Verdict(AtmDropReason::EARLY_PACKET) : std::nullopt;
    }

  private:
    Test m_refuses;
};

bool
Never(const AtmArrival& /* arrival */)
{
    return false;
}

bool
IsAboveThreshold(const AtmArrival& arrival)
{
    return arrival.queue.GetSize() > arrival.limits.threshold;
}

/// The circuit's part of the queue, as a multiple of an equal share.
double
GetLoad(const AtmArrival& arrival)
{
    return static_cast<double>(arrival.leg.queued * arrival.queue.GetCircuitCount()) /
           arrival.queue.GetSize();
}

bool
ExceedsShare(const AtmArrival& arrival)
{
    return IsAboveThreshold(arrival) && GetLoad(arrival) > arrival.limits.fairnessFactor;
}

bool
ExceedsShrinkingShare(const AtmArrival& arrival)
{
    const AtmDiscard& limits = arrival.limits;
    return IsAboveThreshold(arrival) &&
           GetLoad(arrival) > limits.fairnessFactor * (limits.buffer - limits.threshold) /
                                  (arrival.queue.GetSize() - limits.threshold);
}

} // namespace

TypeId
AtmDiscardRule::GetTypeId()
{
    static TypeId tid = TypeId("ns3::AtmDiscardRule").SetParent<Object>().SetGroupName("AtmLink");
    return tid;
}

AtmRegistry<AtmDiscardPolicy, Ptr<AtmDiscardRule>>&
AtmDiscardRule::GetRegistry()
{
    const auto rule = [](Scope scope, FrameRule::Test refuses) {
        return [=] { return CreateObject<FrameRule>(scope, refuses); };
    };
    static AtmRegistry<AtmDiscardPolicy, Ptr<AtmDiscardRule>> registry{
        {"tail", rule(Scope::CELL, Never)},
        {"ppd", rule(Scope::REST_OF_FRAME, Never)},
        {"epd", rule(Scope::WHOLE_FRAME, IsAboveThreshold)},
        {"selective", rule(Scope::WHOLE_FRAME, ExceedsShare)},
        {"fba", rule(Scope::WHOLE_FRAME, ExceedsShrinkingShare)}};
    return registry;
}

int64_t
AtmDiscardRule::AssignStreams(int64_t /* stream */)
{
    return 0;
}

} // namespace ns3
