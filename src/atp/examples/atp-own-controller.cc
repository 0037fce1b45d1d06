// SPDX-License-Identifier: GPL-2.0-only

// A congestion control of one's own, on the core alone: two ends on a clock of the program's.
// In an ns-3 program the same line registers it, and the attribute Congestion of AtpSocket names
// it.

#include "ns3/atp-connection.h"
#include "ns3/atp-options.h"

#include <algorithm>
#include <iostream>

/// One packet more for each window that is delivered, and half as many after a loss.
class Aimd : public atp::CongestionControl
{
  public:
    Aimd(const atp::Config& config, const atp::Path& /* path */)
        : m_window(config.initialWindow)
    {
    }

    double GetWindow() const override
    {
        return m_window;
    }

    void HandleFeedback(const atp::Feedback& feedback) override
    {
        m_window += feedback.delivered / std::max(m_window, 1.0);
        if (feedback.lost > 0 && feedback.position > m_sentBeforeCut) // once for each window
        {
            StartFrom(m_window / 2, feedback.sentPosition);
        }
    }

    void StartFrom(double window, uint64_t position) override
    {
        m_window = window;
        m_sentBeforeCut = position;
    }

  private:
    double m_window;
    uint64_t m_sentBeforeCut{0};
};

const auto AIMD = atp::RegisterCongestionControl<Aimd>("aimd");

int
main()
{
    // With no quick start, the window is this controller's from the first packet.
    atp::Config config{.mechanisms = {.quickStart = false}, .mtu = 1004};
    atp::SetOption(config, "congestion", "aimd");
    atp::Connection sender(config, {1, 0});
    atp::Connection receiver(config, {2, 0});
    sender.Connect({});

    // The ends take turns to send what they have. The path loses every 100th data packet.
    uint64_t packets = 0;
    uint64_t messages = 0;
    std::vector<uint8_t> bytes;
    for (atp::Time now{}; messages < 1000;)
    {
        sender.Send(atp::Message(100'000));
        for (auto [from, to] : {std::pair{&sender, &receiver}, {&receiver, &sender}})
        {
            now += std::chrono::milliseconds(1);
            from->HandleTimeout(now);
            while (const auto packet = from->PollTransmit(now))
            {
                packet->EncodeTo(bytes);
                if (bytes.size() < config.mtu || ++packets % 100 != 0)
                {
                    to->HandlePacket(now, bytes);
                }
            }
        }
        messages += receiver.GetInbox().PollMessage() ? 1 : 0;
    }
    std::cout << "Received " << messages << " messages. The window is "
              << sender.GetSender().GetWindow() << '\n';
}
