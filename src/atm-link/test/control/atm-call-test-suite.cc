// SPDX-License-Identifier: GPL-2.0-only

#include "../atm-test.h"

#include "ns3/atm-call.h"
#include "ns3/atm-ip-helper.h"
#include "ns3/atm-signalling.h"

using namespace ns3;

namespace
{

AtmTestSuite g_suite("atm-call");

constexpr double OC3_CELL_NS = 424 / 0.14976;

/// Hosts 0 and 1 on one switch, and 2 and 3 on another. Links take 100 us, and switches 1 ms.
struct Dumbbell
{
    Dumbbell()
    {
        atm.SetChannelAttribute("Delay", TimeValue(MicroSeconds(100)));
        const NodeContainer switches(2);
        devices = {atm.InstallStar(NodeContainer(2), switches.Get(0)),
                   atm.InstallStar(NodeContainer(2), switches.Get(1))};
        atm.Install(switches.Get(0), switches.Get(1));
        for (auto node = switches.Begin(); node != switches.End(); ++node)
        {
            (*node)->GetObject<AtmSignalling>()->SetAttribute("ProcessingTime",
                                                              TimeValue(MilliSeconds(1)));
        }
    }

    AtmRoute Route(uint32_t from, uint32_t to, const AtmContracts& contracts = {}) const
    {
        return {atm.FindPath(devices.Get(from), devices.Get(to)), contracts};
    }

    Ptr<AtmCall> Call(uint32_t from, uint32_t to, const AtmContracts& contracts = {}) const
    {
        auto call = Create<AtmCall>(Route(from, to, contracts));
        call->Place([] {});
        return call;
    }

    Ptr<AtmArp> InstallArp(uint32_t host) const
    {
        return AtmIpHelper::InstallArp(devices.Get(host), Ipv4Address(host + 1));
    }

    AtmPvc Register(uint32_t client, uint32_t server) const
    {
        AtmPvc pvc = Route(client, server).Open();
        pvc.a.device->GetNode()->GetObject<AtmArp>()->SetServer(pvc.a.circuit);
        pvc.b.device->GetNode()->GetObject<AtmArp>()->AddClient(pvc.b.circuit);
        return pvc;
    }

    AtmHelper atm;
    NetDeviceContainer devices;
};

ATM_TEST(SetUpAndReleaseTakeEachLinkAndSwitchInTurn)
{
    const Ptr<AtmCall> call = Dumbbell().Call(0, 2);
    Simulator::Run();
    EXPECT_NEAR(call->GetSetupTime()->GetNanoSeconds(), 4'600'000 + 3 * 4 * OC3_CELL_NS, 6);
    EXPECT_EQ(call->GetEnds().a.circuit->GetSetupTime(), *call->GetSetupTime());
    call->Release();
    Simulator::Run();
    EXPECT_NEAR(call->GetReleaseTime()->GetNanoSeconds(), 2'300'000 + 3 * OC3_CELL_NS, 3);
}

ATM_TEST(CallsQueueAtASwitch)
{
    const Dumbbell net;
    const std::vector calls{net.Call(0, 1), net.Call(0, 1), net.Call(0, 1)};
    Simulator::Run();
    // The switch is busy with three SETUPs, and then with the CONNECTs.
    for (size_t index = 0; index < calls.size(); ++index)
    {
        EXPECT_NEAR(calls[index]->GetSetupTime()->GetMicroSeconds(), 4211 + 1000 * index, 1);
    }
}

ATM_TEST(OnlyAnActiveCallCarriesFrames)
{
    const Ptr<AtmCall> call = Dumbbell().Call(0, 2);
    const auto sendBothWays = [&] {
        call->GetEnds().a.circuit->Send(Create<Packet>(100));
        call->GetEnds().b.circuit->Send(Create<Packet>(100));
        Simulator::Run();
    };
    sendBothWays();
    sendBothWays();
    call->Release();
    Simulator::Run();
    sendBothWays();
    EXPECT_EQ(call->GetEnds().a.circuit->GetCounters().framesDelivered, 1);
    EXPECT_EQ(call->GetEnds().b.circuit->GetCounters().framesDelivered, 1);
}

ATM_TEST(ARefusalAndAReleaseFreeWhatWasReserved)
{
    const Dumbbell net;
    const AtmContract large = AtmContract::Cbr(200'000);
    const Ptr<AtmCall> first = net.Call(0, 2, large);
    Simulator::Run();
    const Ptr<AtmCall> second = net.Call(1, 3, large);
    Simulator::Run();
    EXPECT(second->GetState() == AtmCall::State::REJECTED);
    EXPECT_EQ(second->GetRejection()->hop, 1);
    EXPECT_NEAR(second->GetRejection()->freeRate, 153'207.5, 0.1);
    EXPECT_NEAR(second->GetSetupTime()->GetNanoSeconds(), 1'200'000 + 4 * OC3_CELL_NS, 2);

    first->Release();
    Simulator::Run();
    const Ptr<AtmCall> third = net.Call(1, 2, large);
    Simulator::Run();
    EXPECT(third->GetState() == AtmCall::State::ACTIVE);
}

ATM_TEST(EachDirectionIsAdmittedOnItsOwn)
{
    const Dumbbell net;
    const AtmContract large = AtmContract::Vbr(353'000, 300'000, 10);
    const AtmContract small = AtmContract::Cbr(1000);
    EXPECT(!net.Route(0, 2, {large, small}).ReserveAll());
    const auto rejection = net.Route(3, 1, large).ReserveAll();
    EXPECT(rejection && rejection->hop == 1 && rejection->isBackward);
    EXPECT(!net.Route(3, 1, {large, small}).ReserveAll());
}

ATM_TEST(LabelsCanBeGivenByHand)
{
    const Dumbbell net;
    std::vector<AtmHop> hops = net.atm.FindPath(net.devices.Get(0), net.devices.Get(2));
    hops.back().id = {7, 700};
    const AtmPvc pvc = AtmRoute(hops, {}).Open();
    pvc.a.circuit->Send(Create<Packet>(100));
    Simulator::Run();
    EXPECT_EQ(pvc.b.device->GetCircuit({7, 700})->GetCounters().framesDelivered, 1);
}

ATM_TEST(AClientKeepsAnAnswerForFifteenMinutes)
{
    const Dumbbell net;
    const std::vector arps{net.InstallArp(0), net.InstallArp(1), net.InstallArp(2)};
    const AtmPvc pvc = net.Register(0, 2);
    net.Register(1, 2);
    std::vector<Time> waits;
    for (const Time& when : {Seconds(1), Minutes(15), Minutes(16)})
    {
        Simulator::Schedule(when, [&, when] {
            arps[0]->Resolve(Ipv4Address(2), [&, when](const auto& atm) {
                EXPECT(atm == arps[1]->GetAtmAddress());
                waits.push_back(Now() - when);
            });
        });
    }
    Simulator::Run();
    EXPECT(waits.at(0) > MicroSeconds(600) && waits.at(1).IsZero() && waits.at(2) > Time());
    EXPECT_EQ(pvc.a.circuit->GetCounters().framesSent, 3);
}

ATM_TEST(AClientAsksAgainAfterANakAndInTheEndGivesUp)
{
    const Dumbbell net;
    const std::vector arps{net.InstallArp(0), net.InstallArp(1), net.InstallArp(2)};
    net.Register(0, 2);
    Simulator::Schedule(MilliSeconds(250), [&] { net.Register(1, 2); });
    Time found;
    Time missed;
    arps[0]->Resolve(Ipv4Address(2), [&](const auto& atm) { found = atm ? Now() : Time(); });
    arps[0]->Resolve(Ipv4Address(99), [&](const auto& atm) { missed = atm ? Time() : Now(); });
    Simulator::Run();
    EXPECT_EQ(found.GetMilliSeconds(), 300);
    EXPECT_EQ(missed, Seconds(10));
}

ATM_TEST(AnArpPacketThatIsCutShortIsRefused)
{
    AtmArpHeader header;
    header.source = {AtmNsapAddress{0x47}, Ipv4Address(1)};
    header.target.ip = Ipv4Address(2);
    const auto packet = Create<Packet>();
    packet->AddHeader(header);
    for (uint32_t size = 0; size <= 40; ++size)
    {
        EXPECT_EQ(packet->CreateFragment(0, size)->PeekHeader(header), size == 40 ? 40 : 0);
    }
}

} // namespace
