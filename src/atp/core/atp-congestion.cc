// SPDX-License-Identifier: GPL-2.0-only

#include "atp-congestion.h"

#include "atp-backlog-control.h"
#include "atp-card.h"
#include "atp-options.h"
#include "atp-quick-start.h"

#include <algorithm>
#include <stdexcept>

namespace atp
{

namespace
{

/// Pacing is to spread the window out, not to keep the sender from using it.
constexpr double PACING_GAIN = 1.05;

class FixedWindow : public PacketWindow
{
  public:
    explicit FixedWindow(uint32_t window)
        : m_window(window)
    {
    }

    double GetWindow() const override
    {
        return m_window;
    }

    void HandleFeedback(const Feedback& /* feedback */) override
    {
    }

    void StartFrom(double /* window */, uint64_t /* position */) override
    {
    }

    bool TakesQuickStart() const override
    {
        return false;
    }

  private:
    uint32_t m_window;
};

/// In the order of Congestion.
auto&
GetRegistry()
{
    static std::vector<std::pair<std::string, CongestionFactory>> registry{
        {"by-variant", nullptr},
        {"backlog",
         [](auto& config, auto& path) { return std::make_unique<BacklogControl>(config, path); }},
        {"card", [](auto& config, auto&) { return std::make_unique<Card>(config); }},
        {"fixed",
         [](auto& config, auto&) { return std::make_unique<FixedWindow>(config.maxWindow); }}};
    return registry;
}

} // namespace

bool
CongestionControl::IsFull(double window, const Outstanding& outstanding) const
{
    return outstanding.packets > 0 && outstanding.cells >= window * outstanding.packetCells;
}

bool
CongestionControl::TakesQuickStart() const
{
    return true;
}

double
CongestionControl::GetPacingRate(Time roundTrip) const
{
    return PACING_GAIN * GetWindow() / ToSeconds(roundTrip);
}

double
CongestionControl::GetSlack() const
{
    return GetWindow() / 8;
}

Time
CongestionControl::GetPauseEnd() const
{
    return Time::min();
}

bool
CongestionControl::HasSeenOverflow() const
{
    return false;
}

bool
PacketWindow::IsFull(double window, const Outstanding& outstanding) const
{
    if (outstanding.isRecoveryOrdered)
    {
        return outstanding.packets + 1 > std::max(window, 1.0);
    }
    // As in the report, it slides from the oldest packet not acknowledged and spares resends.
    return !outstanding.hasLost && outstanding.span + 1 > std::max(window, 1.0);
}

std::vector<std::string>
ListNames(Congestion)
{
    std::vector<std::string> names;
    for (const auto& [name, factory] : GetRegistry())
    {
        names.push_back(name);
    }
    return names;
}

Congestion
RegisterCongestionControl(const std::string& name, CongestionFactory factory)
{
    const std::vector<std::string> names = ListNames(Congestion());
    if (name.empty() || name.find_first_of("|= \t\n") != std::string::npos ||
        std::ranges::count(names, ToPlainName(name), ToPlainName) > 0 || names.size() > UINT8_MAX)
    {
        throw std::invalid_argument("'" + name + "' is taken, or is not one word");
    }
    GetRegistry().emplace_back(name, std::move(factory));
    return static_cast<Congestion>(names.size());
}

std::unique_ptr<CongestionControl>
MakeCongestionControl(const Config& config, const Path& path)
{
    const auto place = static_cast<size_t>(ApplyVariant(config).congestion);
    if (place >= GetRegistry().size())
    {
        throw std::invalid_argument("no congestion control has the number " +
                                    std::to_string(place));
    }
    std::unique_ptr<CongestionControl> control = GetRegistry()[place].second(config, path);
    if (config.mechanisms.quickStart && control->TakesQuickStart())
    {
        return std::make_unique<QuickStart>(config, path, std::move(control));
    }
    return control;
}

} // namespace atp
