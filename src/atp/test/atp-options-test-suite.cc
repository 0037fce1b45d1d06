// SPDX-License-Identifier: GPL-2.0-only

// Options by name, and congestion controls from the registry.

#include "atp-test-pair.h"

#include "ns3/atm-helper.h"
#include "ns3/atm-test.h"
#include "ns3/atp-helper.h"
#include "ns3/atp-options.h"
#include "ns3/atp-replay.h"
#include "ns3/atp-socket-factory.h"
#include "ns3/socket.h"
#include "ns3/string.h"

#include <sstream>

using namespace atp;
using namespace atp::test;

namespace
{

ns3::AtmTestSuite g_suite("atp-options");

struct HalfAPacket : CongestionControl
{
    HalfAPacket(const Config& /* config */, const Path& /* path */)
    {
    }

    double GetWindow() const override
    {
        return 0.5;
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
};

const Congestion HALF = RegisterCongestionControl<HalfAPacket>("half-a-packet");

std::string
FindComplaint(const std::function<void()>& action)
{
    try
    {
        action();
        return "";
    }
    catch (const std::invalid_argument& error)
    {
        return error.what();
    }
}

ATM_TEST(AWindowBelowOneStillSendsOnePacketAtATime)
{
    for (const Variant variant : {Variant::ATP, Variant::ATP_1999})
    {
        Pair pair({.variant = variant, .mtu = 104, .congestion = HALF});
        pair.Open();
        pair.client.toSend.push_back(MakeMessage(1000));
        pair.RunFor(1s);
        EXPECT_EQ(pair.server.received.size(), 1);
        const auto data = pair.client.GetSent(PacketKind::DATA);
        EXPECT_EQ(data.size(), 10);
        EXPECT(data.back().time - data.front().time >= 9 * 2ms);
    }
}

ATM_TEST(ARecordingNamesARegisteredControl)
{
    std::stringstream file;
    Recorder recorder(file);
    Pair pair({.mtu = 104, .congestion = HALF});
    pair.client.connection.Record(&recorder);
    pair.client.toSend.push_back(MakeMessage(1000));
    pair.Open();
    pair.RunFor(1s);
    recorder.Finish();
    std::string text = file.str();
    EXPECT(Replay(file).verdict == ReplayResult::Verdict::SAME);

    std::istringstream other(text.replace(text.find("Congestion=half"), 15, "Congestion=full"));
    const ReplayResult result = Replay(other);
    EXPECT(result.verdict == ReplayResult::Verdict::MALFORMED);
    EXPECT(result.detail.find("fixed") != std::string::npos);
}

ATM_TEST(AnUnknownValueOrATakenNameIsRefused)
{
    EXPECT(FindComplaint([] { Pair({.congestion = Congestion(200)}); }).ends_with("200"));
    EXPECT(!FindComplaint([] { RegisterCongestionControl<HalfAPacket>("card"); }).empty());
}

ATM_TEST(EveryOptionTakesItsOwnText)
{
    const Config unusual{.variant = Variant::ATP_1999,
                         .mechanisms = {.pacing = false},
                         .mtu = 77,
                         .congestion = HALF,
                         .keepalive = 1234567ns};
    Config config;
    for (const auto& [name, text] : ListOptions(unusual))
    {
        SetOption(config, name, text);
    }
    EXPECT(config.variant == Variant::ATP_1999 && config.congestion == HALF);
    EXPECT(config.mtu == 77 && config.keepalive == 1234567ns && !config.mechanisms.pacing);
    SetOption(config, "peer_timeout", "3 s");
    EXPECT(config.peerTimeout == 3s);
}

ATM_TEST(ABadOptionSaysWhatIsAllowedAndChangesNothing)
{
    Config config;
    for (const auto& [name, text, allowed] : {std::array{"mtu", "4", "from 5 to 65535"},
                                              {"mtu", "70000", "from 5 to 65535"},
                                              {"mtu", "9x", "from 5 to 65535"},
                                              {"pacing", "yes", "true or false"},
                                              {"keepalive", "5", "above zero"},
                                              {"keepalive", "99999999999s", "above zero"},
                                              {"variant", "", "atp or atp-1999"},
                                              {"colour", "red", "or Variant"}})
    {
        EXPECT(FindComplaint([&] { SetOption(config, name, text); }).ends_with(allowed));
    }
    EXPECT(ListOptions(config) == ListOptions({}));
}

ATM_TEST(ASocketTakesARegisteredControlUntilItConnects)
{
    const ns3::NodeContainer hosts(2);
    ns3::AtmHelper atm;
    const auto devices = atm.Install(hosts.Get(0), hosts.Get(1));
    ns3::AtpHelper::Install(hosts);
    const auto socket = ns3::Socket::CreateSocket(hosts.Get(0), ns3::AtpSocketFactory::GetTypeId());

    // Its attributes were made before this name was known.
    static const Congestion late = RegisterCongestionControl<HalfAPacket>("late");
    EXPECT(late > HALF && socket->SetAttributeFailSafe("Congestion", ns3::StringValue("late")));
    socket->Connect(atm.Connect(devices.Get(0), devices.Get(1))->a.GetAddress());
    EXPECT(!socket->SetAttributeFailSafe("Congestion", ns3::StringValue("card")));
    ns3::StringValue name;
    socket->GetAttribute("Congestion", name);
    EXPECT_EQ(name.Get(), std::string("late"));
}

} // namespace
