// SPDX-License-Identifier: GPL-2.0-only

// Discard rules from the registry, and attributes that change after the network is built.

#include "../atm-test-bed.h"
#include "../atm-test.h"

#include "ns3/atm-attributes.h"
#include "ns3/config.h"

using namespace ns3;

namespace
{

AtmTestSuite g_suite("atm-rule");

using enum AtmDropReason;

/// It keeps a count, which a train that passed unexamined would spoil.
struct EveryTenth : AtmDiscardRule
{
    EveryTenth()
    {
        m_traits.scope = Scope::CELL;
    }

    Verdict Judge(const AtmArrival& /* arrival */) override
    {
        return ++cells % 10 == 0 ? Verdict(RANDOM_LOSS) : std::nullopt;
    }

    uint64_t cells{0};
};

const auto EVERY_TENTH = AtmDiscardRule::Register<EveryTenth>("every-tenth");

/// Two hosts and a switch, with a circuit.
struct Line
{
    void Send(int frames) const
    {
        for (int frame = 0; frame < frames; ++frame)
        {
            pvc.a.circuit->Send(AtmTestBed::MakeFrame(100));
        }
    }

    AtmCellCounts Run(int frames) const
    {
        Send(frames);
        Simulator::Run();
        return AtmCensus().GetCounts(pvc.a);
    }

    Ptr<Node> hub{CreateObject<Node>()};
    AtmHelper atm;
    NetDeviceContainer devices{atm.InstallStar(NodeContainer(2), hub)};
    AtmPvc pvc{atm.Connect(devices.Get(0), devices.Get(1)).value()};
    Ptr<AtmSwitch> atmSwitch{hub->GetObject<AtmSwitch>()};
    Ptr<Channel> channel{devices.Get(0)->GetChannel()};
};

ATM_TEST(ARuleIsAskedAboutEveryCellOfALoneTrain)
{
    const Line line;
    line.atmSwitch->SetAttribute("Discard", StringValue("every-tenth"));
    EXPECT_EQ(line.Run(7).GetDropped(RANDOM_LOSS), 70);
}

ATM_TEST(ARuleIsNamedByTextOrByValueAndNoOtherValueIsTaken)
{
    const auto atmSwitch = CreateObject<AtmSwitch>();
    for (const auto& [value, name] :
         {std::pair{EVERY_TENTH, "every-tenth"}, {AtmDiscardPolicy::EPD, "epd"}})
    {
        atmSwitch->SetAttribute("Discard", AtmEnumValue(value));
        StringValue text;
        atmSwitch->GetAttribute("Discard", text);
        EXPECT_EQ(text.Get(), std::string(name));
    }
    TypeId::AttributeInformation discard;
    AtmSwitch::GetTypeId().LookupAttributeByName("Discard", &discard);
    const size_t unknown = AtmDiscardRule::GetRegistry().GetNames().size();
    EXPECT(!discard.checker->Check(AtmEnumValue(static_cast<AtmDiscardPolicy>(unknown))));
}

ATM_TEST(TheDefaultThresholdLeavesRoomForFrames)
{
    for (const auto& [room, threshold] : {std::pair{0, 750}, {100, 900}, {800, 500}})
    {
        const Line line;
        line.atmSwitch->SetAttribute("Buffer", UintegerValue(1000));
        line.atmSwitch->SetAttribute("FrameRoom", UintegerValue(room));
        EXPECT_EQ(line.atmSwitch->GetPort(1).GetSettings().discard.threshold, threshold);
    }
}

ATM_TEST(ASwitchTakesAChangeUntilItsFirstCell)
{
    const Line line;
    Config::Set("/NodeList/*/$ns3::AtmSwitch/CellLoss", DoubleValue(1));
    EXPECT_EQ(line.Run(1).GetDropped(RANDOM_LOSS), 100);
    EXPECT(!line.atmSwitch->SetAttributeFailSafe("CellLoss", DoubleValue(0)));
    DoubleValue loss;
    line.atmSwitch->GetAttribute("CellLoss", loss);
    EXPECT_EQ(loss.Get(), 1);
}

ATM_TEST(PolicingThatIsSetLateReachesCircuitsAlreadyLaid)
{
    Line line;
    const AtmContract cheat{.service = AtmService::CBR,
                            .peakCellRate = 1000,
                            .cdvt = {},
                            .shaped = false};
    line.pvc = line.atm.Connect(line.devices.Get(0), line.devices.Get(1), cheat).value();
    line.atmSwitch->SetAttribute("Policing", StringValue("drop"));
    EXPECT_EQ(line.Run(1).GetDropped(POLICED), 99);
}

ATM_TEST(AChangeBeforeAPortIsAddedIsForThatPort)
{
    Line line;
    line.atmSwitch->SetAttribute("Buffer", UintegerValue(5));
    line.atm.Install(CreateObject<Node>(), line.hub);
    line.atmSwitch->SetAttribute("Buffer", UintegerValue(7));
    EXPECT_EQ(line.atmSwitch->GetPort(1).GetSettings().discard.buffer, 8192);
    EXPECT_EQ(line.atmSwitch->GetPort(2).GetSettings().discard.buffer, 5);
}

ATM_TEST(AChannelTakesADelayUntilItsFirstCellAndNeverAnotherType)
{
    const Line line;
    EXPECT(!line.channel->SetAttributeFailSafe("Type", StringValue("ds3")));
    line.channel->SetAttribute("Delay", TimeValue(MilliSeconds(3)));
    EXPECT_NEAR(line.Run(1).meanDelay.GetSeconds(), 3e-3, 2e-5);
    EXPECT(!line.channel->SetAttributeFailSafe("Delay", TimeValue(MilliSeconds(1))));
    EXPECT(line.channel->SetAttributeFailSafe("Delay", TimeValue(MilliSeconds(3))));
}

ATM_TEST(BitErrorsStartWithTheNextSlot)
{
    const Line line;
    Simulator::Schedule(Seconds(249.5 / OC3_CELL_RATE),
                        [&] { line.channel->SetAttribute("BitErrorRate", DoubleValue(1)); });
    EXPECT_EQ(line.Run(5).delivered, 250);
}

ATM_TEST(AnAdapterRefusesAFifoOnceACircuitIsOpen)
{
    const Line line;
    EXPECT(!line.pvc.b.device->SetAttributeFailSafe("FifoCellTime", TimeValue(MicroSeconds(9))));
}

ATM_TEST(AnErrorModelDamagesTheFramesThatItChooses)
{
    const Line line;
    const auto errors = CreateObject<ReceiveListErrorModel>();
    errors->SetList({1, 3});
    line.pvc.b.device->SetAttribute("ReceiveErrorModel", PointerValue(errors));
    std::string seen;
    const auto note = [&](const AtmPvc::End& end, const std::string& trace, char letter) {
        end.device->TraceConnectWithoutContext(
            trace,
            Callback<void, Ptr<const Packet>>(
                [&seen, letter](Ptr<const Packet>) { seen += letter; }));
    };
    note(line.pvc.a, "PhyTxEnd", 't');
    note(line.pvc.b, "PhyRxEnd", 'r');
    note(line.pvc.b, "PhyRxDrop", 'x');
    line.Run(4);
    EXPECT_EQ(seen, std::string("trtxtrtx"));
    EXPECT_EQ(line.pvc.b.circuit->GetCounters().crcErrors, 2);
}

} // namespace
