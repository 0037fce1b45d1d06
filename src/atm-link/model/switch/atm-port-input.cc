// SPDX-License-Identifier: GPL-2.0-only

#include "atm-port-input.h"

#include "atm-switch-port.h"

#include <ranges>

namespace ns3
{

AtmPortInput::AtmPortInput(AtmSwitchPort& owner, uint32_t port, AtmLink& link)
    : owner(owner),
      port(port),
      link(link)
{
}

void
AtmPortInput::Expect(int64_t cells)
{
    if (expected == 0)
    {
        expectedSince = AtmNow();
    }
    expected += cells;
    if (cells >= 0 && expected > 0 && !isPulled)
    {
        owner.StartPulling(*this);
    }
}

void
AtmPortInput::Accept(const AtmTrain& train)
{
    expected -= train.run.count;
    AtmLeg* next = train.run.leg->next;
    AtmTrain* back = trains.IsEmpty() ? nullptr : &trains.Back();
    if (back && back->GetLastArrival() + train.spacing == train.arrival && back->run.leg == next &&
        back->run.IsFollowedBy(train.run) && back->run.marks == train.run.marks)
    {
        back->run.count += train.run.count;
        back->run.endsFrame = train.run.endsFrame;
    }
    else
    {
        (trains.Push() = train).run.leg = next;
    }
    owner.NoteTrain(*this, train);
}

void
AtmPortInput::Rewrite(AtmTick arrival, Ptr<const Aal5Pdu> payload)
{
    const auto indices = std::views::iota(size_t{0}, trains.GetSize());
    const auto found = std::ranges::lower_bound(indices, arrival, {}, [this](size_t index) {
        return trains[index].arrival;
    });
    NS_ASSERT(found != indices.end() && trains[*found].run.Has(AtmCellRun::RM));
    trains[*found].run.pdu = payload;
}

} // namespace ns3
