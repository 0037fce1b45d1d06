// SPDX-License-Identifier: GPL-2.0-only

#ifndef LIVE_FLOW_H
#define LIVE_FLOW_H

#include "flow.h"

namespace ns3
{

/// A flow with one or both ends outside the simulation. It decides when it is over, and why.
class LiveFlow : public Flow
{
  public:
    LiveFlow(const PlanLine& line, uint32_t index, Connection& connection, Recorder& recorder);

    std::vector<LiveEnd*> GetLiveEnds() const;

    /// The run's duration is up. An endless source finishes in order; anything else is cut off.
    void WindDown(const AtmCensus& census);

    /// Look at how things stand, and give up after a silence as long as the timeout.
    bool IsOver(const AtmCensus& census, Time timeout);

    void WriteResults(std::ostream& out, const AtmCensus& census) const override;

  private:
    Progress GetSent() const override;
    Progress GetDelivered() const override;
    bool IsComplete() const override;

    bool HasSenderFinished() const;
    bool HasFramesInNetwork(const AtmCensus& census) const;
    uint64_t CountWaitingForCarriers() const;
    Time GetLastActivity() const;
    std::string FindFailure() const;
    std::string FindSilence(const AtmCensus& census, Time timeout) const;
    void End(const std::string& cause);

    LiveEnd* m_liveSource;
    LiveEnd* m_liveSink;
    Time m_start;
    bool m_savesOutput;
    Ptr<Socket> m_accepted;
    std::optional<Time> m_end;
    std::string m_cause; //!< a word for why it is incomplete; empty if it is complete
};

} // namespace ns3

#endif // LIVE_FLOW_H
