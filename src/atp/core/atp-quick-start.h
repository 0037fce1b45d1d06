// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_QUICK_START_H
#define ATP_QUICK_START_H

#include "atp-congestion.h"

namespace atp
{

/**
 * Finds the window that fills the path, and then leaves it to another congestion control.
 *
 * The first window goes back to back, and the spacing of its ACKs gives a rate. Such a train also
 * pushes other traffic aside, so the rate is tried for a quarter of a round trip before it is
 * trusted. A reserved rate needs neither step.
 */
class QuickStart : public CongestionControl
{
  public:
    QuickStart(const Config& config, const Path& path, std::unique_ptr<CongestionControl> next);

    double GetWindow() const override;
    void HandleFeedback(const Feedback& feedback) override;
    void StartFrom(double window, uint64_t position) override;
    bool IsFull(double window, const Outstanding& outstanding) const override;
    double GetPacingRate(Time roundTrip) const override;
    double GetSlack() const override;
    Time GetPauseEnd() const override;
    bool HasSeenOverflow() const override;

  private:
    enum class Stage
    {
        TRAIN,
        TRIAL,
        FILL, //!< at the full rate, until ACKs keep time for the sender
        DONE,
    };

    struct Arrival
    {
        Time time;
        uint64_t position;
    };

    void Begin(Stage stage, double window, const Feedback& feedback);
    void Measure(const Feedback& feedback);
    void Conclude(double rate, const Feedback& feedback);
    double GetFullWindow() const;

    std::unique_ptr<CongestionControl> m_next;
    double m_maxWindow;
    double m_packetCells;
    Time m_roundTrip; //!< the shortest seen
    double m_rate;    //!< packets per second
    double m_window{0};
    Stage m_stage{Stage::TRAIN};

    // The stage's packets, by position, and the first and last ACK that they prompted.
    uint64_t m_begin{0};
    uint64_t m_end{0};
    std::optional<Arrival> m_first;
    std::optional<Arrival> m_last;
    bool m_wasLimited{false};
};

} // namespace atp

#endif // ATP_QUICK_START_H
