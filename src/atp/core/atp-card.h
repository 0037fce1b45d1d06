// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_CARD_H
#define ATP_CARD_H

#include "atp-congestion.h"

namespace atp
{

/**
 * Congestion Avoidance using Round-trip Delay (Jain, 1989). If the delay moved the same way as the
 * window, the window shrinks by an eighth. Otherwise it grows by one packet.
 */
class Card : public PacketWindow
{
  public:
    explicit Card(const Config& config);

    double GetWindow() const override;
    void HandleFeedback(const Feedback& feedback) override;
    void StartFrom(double window, uint64_t position) override;

  private:
    void Decide(Time delay);
    double Clamp(double window) const;

    CardInterval m_interval;
    double m_maxWindow;
    double m_window;
    double m_oldWindow;
    Time m_oldDelay{};
    uint32_t m_acks{0}; //!< since the last decision
    TimeSum m_delaySum{};
};

} // namespace atp

#endif // ATP_CARD_H
