// SPDX-License-Identifier: GPL-2.0-only

#include "../atm-test.h"

#include "ns3/atm-aal5-socket.h"
#include "ns3/atm-census.h"
#include "ns3/atm-ip-helper.h"
#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/flow-id-tag.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/udp-socket-factory.h"
#include "ns3/uinteger.h"

#include <cmath>

using namespace ns3;

namespace
{

AtmTestSuite g_suite("atm-network");

constexpr double OC3_CELL_NS = 424 / 0.14976;

/// Hosts on one switch.
struct Star
{
    explicit Star(uint32_t hostCount, AtmHelper helper = {})
        : atm(std::move(helper)),
          hosts(hostCount),
          devices(atm.InstallStar(hosts, hub))
    {
        atm.AssignStreams(0);
    }

    AtmPvc Connect(uint32_t from, uint32_t to, const AtmContract& contract = {}) const
    {
        return atm.Connect(devices.Get(from), devices.Get(to), contract).value();
    }

    AtmHelper atm;
    Ptr<Node> hub{CreateObject<Node>()};
    NodeContainer hosts;
    NetDeviceContainer devices;
};

void
SendFrames(const AtmPvc& pvc, int count, uint32_t size)
{
    for (; count > 0; --count)
    {
        pvc.a.circuit->Send(Create<Packet>(size));
    }
}

void
RecordArrivals(const AtmPvc& pvc, std::vector<Time>& arrivals)
{
    pvc.b.circuit->SetUser(
        {.stack = "aal5", .receive = [&arrivals](Ptr<Packet>) { arrivals.push_back(Now()); }});
}

Ptr<Socket>
OpenAal5(const AtmPvc::End& end)
{
    auto socket = Socket::CreateSocket(end.device->GetNode(), Aal5SocketFactory::GetTypeId());
    socket->Connect(end.GetAddress());
    return socket;
}

ATM_TEST(AFrameIsPipelinedThroughTheSwitch)
{
    const AtmPvc pvc = Star(2).Connect(0, 1);
    std::vector<Time> arrivals;
    RecordArrivals(pvc, arrivals);
    SendFrames(pvc, 1, 9180);
    Simulator::Run();

    // 192 cells, two slots for the first 5 us and the wait for a slot, one to resend, and 5 us.
    EXPECT_EQ(arrivals.at(0).GetNanoSeconds(), std::ceil(195 * OC3_CELL_NS + 5000));
}

ATM_TEST(TimeDoesNotDriftAndEventsDoNotGrowWithCells)
{
    const AtmPvc pvc = Star(2).Connect(0, 1);
    std::vector<Time> arrivals;
    RecordArrivals(pvc, arrivals);
    SendFrames(pvc, 1000, 65535);
    Simulator::Run();
    EXPECT_NEAR((arrivals.back() - arrivals.front()).GetNanoSeconds(), 999 * 1366 * OC3_CELL_NS, 1);
    EXPECT(Simulator::GetEventCount() < 6 * arrivals.size());
}

ATM_TEST(EventPerCellSchedulesEveryCellAtEveryHop)
{
    AtmHelper atm;
    atm.SetChannelAttribute("EventPerCell", BooleanValue(true));
    SendFrames(Star(2, atm).Connect(0, 1), 1, 65535);
    Simulator::Run();
    EXPECT(Simulator::GetEventCount() >= 3 * 1366);
}

ATM_TEST(AnAdapterInterleavesItsCircuits)
{
    const Star star(2);
    std::vector<uint16_t> vcis;
    star.devices.Get(0)->TraceConnectWithoutContext(
        "CellTx",
        Callback<void, Time, const AtmCell&>([&](Time, const AtmCell& cell) {
            vcis.push_back(AtmCellHeader::Deserialize(cell.header).circuit.vci);
        }));
    SendFrames(star.Connect(0, 1), 1, 6 * 48 - 8);
    Simulator::Schedule(NanoSeconds(4000), &SendFrames, star.Connect(0, 1), 1, 2 * 48 - 8);
    Simulator::Run();
    EXPECT(vcis == std::vector<uint16_t>({32, 32, 32, 33, 32, 33, 32, 32}));
}

ATM_TEST(InputsInStepShareAFullBuffer)
{
    AtmHelper atm;
    atm.SetSwitchAttribute("Buffer", UintegerValue(10));
    const Star star(4, atm);
    const std::vector pvcs{star.Connect(1, 0), star.Connect(2, 0), star.Connect(3, 0)};
    for (const AtmPvc& pvc : pvcs)
    {
        SendFrames(pvc, 100, 9180);
    }
    uint64_t traced = 0;
    star.hub->GetObject<AtmSwitch>()->TraceConnectWithoutContext(
        "CellDrop",
        Callback<void, Time, AtmCircuitId, AtmDropReason>([&](auto...) { ++traced; }));
    Simulator::Run();

    const AtmCensus census;
    for (const AtmPvc& pvc : pvcs)
    {
        EXPECT_NEAR(census.GetCounts(pvc.a).delivered, 6400, 300);
    }
    EXPECT_EQ(traced, 2 * 19200 - 9);
}

ATM_TEST(ContractsThatDoNotFitAreRefused)
{
    const Star star(3);
    const auto connect = [&](uint32_t from, double rate) {
        return star.atm.Connect(star.devices.Get(from),
                                star.devices.Get(0),
                                AtmContract::Cbr(rate));
    };
    EXPECT(connect(1, 300'000));
    EXPECT(!connect(2, 53'208));
    EXPECT(connect(2, 53'207));
}

ATM_TEST(HostsWithNoPathAreNotConnected)
{
    Star star(1);
    const NetDeviceContainer island = star.atm.InstallStar(NodeContainer(1), CreateObject<Node>());
    EXPECT(!star.atm.Connect(star.devices.Get(0), island.Get(0)));
    EXPECT(!star.atm.Connect(star.devices.Get(0), star.devices.Get(0)));
}

ATM_TEST(CellsOfAnUnknownCircuitAreCountedAndDropped)
{
    const Star star(2);
    const auto device = DynamicCast<AtmNetDevice>(star.devices.Get(0));
    const AtmPvc::End unrouted{device, device->OpenCircuit({0, 100})};
    const AtmPvc::End unopened{device, device->OpenCircuit({0, 101})};
    star.hub->GetObject<AtmSwitch>()->AddRoute(0, {0, 101}, 1, {7, 200});
    unrouted.circuit->Send(Create<Packet>(100));
    unopened.circuit->Send(Create<Packet>(200));
    Simulator::Run();
    EXPECT_EQ(AtmCensus().GetCounts(unrouted).GetDropped(AtmDropReason::UNKNOWN_CIRCUIT), 3);
    EXPECT_EQ(AtmCensus().GetCounts(unopened).GetDropped(AtmDropReason::UNKNOWN_CIRCUIT), 5);
}

ATM_TEST(BitErrorsAreCorrectedOrCaughtAtTheRatesOfTheory)
{
    constexpr double rate = 2e-3;
    constexpr int cells = 100'000;
    AtmHelper atm;
    atm.SetChannelAttribute("BitErrorRate", DoubleValue(rate));
    const NetDeviceContainer devices = atm.Install(CreateObject<Node>(), CreateObject<Node>());
    atm.AssignStreams(0);
    const AtmPvc pvc = atm.Connect(devices.Get(0), devices.Get(1)).value();
    SendFrames(pvc, cells, 40);
    Simulator::Run();

    // One error is corrected unless the header before had an error too.
    const double none = std::pow(1 - rate, 40);
    const double one = 40 * rate * std::pow(1 - rate, 39);
    const double survives = none + one * none;
    const double dropped = cells * (1 - survives);
    EXPECT_NEAR(AtmCensus().GetCounts(pvc.a).GetDropped(AtmDropReason::HEADER_ERROR),
                dropped,
                4 * std::sqrt(dropped));
    EXPECT_NEAR(pvc.b.circuit->GetCounters().framesDelivered,
                cells * survives * std::pow(1 - rate, 384),
                4 * std::sqrt(cells / 4.0));
}

ATM_TEST(AHostServesWorkInOrderAtItsCost)
{
    const Star star(2);
    const auto costs = star.hosts.Get(1)->GetObject<AtmHost>()->GetCosts("aal5");
    costs->SetAttribute("ReceivePerPacket", TimeValue(MicroSeconds(100)));
    costs->SetAttribute("ReceivePerByte", DoubleValue(2.5));
    const AtmPvc pvc = star.Connect(0, 1);
    std::vector<Time> arrivals;
    RecordArrivals(pvc, arrivals);
    SendFrames(pvc, 3, 1000);
    Simulator::Run();
    EXPECT_EQ(arrivals.at(2) - arrivals.at(0), NanoSeconds(2 * 102'500));
}

ATM_TEST(ASlowHostDropsWhatItsBufferCannotHold)
{
    AtmHelper atm;
    atm.SetHostAttribute("ReceiveBuffer", UintegerValue(5 * 48));
    const Star star(2, atm);
    const auto costs = star.hosts.Get(1)->GetObject<AtmHost>()->GetCosts("aal5");
    costs->SetAttribute("ReceivePerPacket", TimeValue(Seconds(1)));
    const AtmPvc pvc = star.Connect(0, 1);
    std::vector<Time> arrivals;
    RecordArrivals(pvc, arrivals);
    SendFrames(pvc, 8, 40);
    Simulator::Run();
    EXPECT_EQ(arrivals.size(), 5);
    EXPECT_EQ(pvc.b.circuit->GetCounters().hostDrops, 3);
}

ATM_TEST(AnAal5SocketKeepsBoundariesAndTags)
{
    const AtmPvc pvc = Star(2).Connect(0, 1);
    const Ptr<Socket> sender = OpenAal5(pvc.a);
    const Ptr<Socket> receiver = OpenAal5(pvc.b);
    const auto tagged = Create<Packet>(100);
    tagged->AddPacketTag(FlowIdTag(7));
    EXPECT_EQ(sender->Send(tagged), 100);
    EXPECT_EQ(sender->Send(Create<Packet>(9180)), 9180);
    Simulator::Run();

    FlowIdTag tag;
    EXPECT(receiver->Recv()->PeekPacketTag(tag) && tag.GetFlowId() == 7);
    EXPECT_EQ(receiver->GetRxAvailable(), 9180);
    EXPECT(receiver->Recv(10, 0)->GetSize() == 10);
    EXPECT(!receiver->Recv());
}

ATM_TEST(AnAal5SocketRefusesWhatItCannotSend)
{
    const AtmPvc pvc = Star(2).Connect(0, 1);
    const Ptr<Socket> socket = OpenAal5(pvc.a);
    for (uint32_t size : {0, 9181})
    {
        EXPECT(socket->Send(Create<Packet>(size)) == -1);
        EXPECT_EQ(socket->GetErrno(), Socket::ERROR_MSGSIZE);
    }
    int taken = 0;
    while (socket->Send(Create<Packet>(9180)) > 0)
    {
        ++taken;
    }
    EXPECT_EQ(taken, 15);
    EXPECT_EQ(socket->GetErrno(), Socket::ERROR_AGAIN);

    int wakeUps = 0;
    socket->SetSendCallback([&](Ptr<Socket>, uint32_t) { ++wakeUps; });
    Simulator::Run();
    EXPECT_EQ(wakeUps, 1);
}

ATM_TEST(ACircuitHasOneSocketAtATime)
{
    const AtmPvc pvc = Star(2).Connect(0, 1);
    const Ptr<Socket> first = OpenAal5(pvc.a);
    const Ptr<Socket> second = OpenAal5(pvc.a);
    EXPECT_EQ(second->GetErrno(), Socket::ERROR_ADDRINUSE);
    EXPECT(second->Bind(AtmPvcAddress(0, {0, 999})) == -1);
    EXPECT_EQ(second->GetErrno(), Socket::ERROR_ADDRNOTAVAIL);
    EXPECT(second->Bind(AtmPvcAddress(5, {0, 32})) == -1);
    EXPECT_EQ(second->GetErrno(), Socket::ERROR_NODEV);
    first->Close();
    EXPECT(second->Bind(pvc.a.GetAddress()) == 0);
}

ATM_TEST(IpFindsEachNeighbourOfAMeshAndFragmentsAtTheMtu)
{
    const Star star(3);
    InternetStackHelper().Install(star.hosts);
    const auto interfaces = Ipv4AddressHelper("10.0.0.0", "255.255.255.0").Assign(star.devices);
    AtmIpHelper::InstallMesh(star.atm, star.devices);
    std::vector<Ptr<Socket>> sockets;
    for (uint32_t host = 0; host < 3; ++host)
    {
        sockets.push_back(
            Socket::CreateSocket(star.hosts.Get(host), UdpSocketFactory::GetTypeId()));
        sockets.back()->Bind(InetSocketAddress(9));
    }
    std::vector<uint32_t> sduSizes;
    star.devices.Get(2)->TraceConnectWithoutContext(
        "MacRx",
        Callback<void, Ptr<const Packet>>([&](auto sdu) { sduSizes.push_back(sdu->GetSize()); }));
    sockets[0]->SendTo(Create<Packet>(100), 0, InetSocketAddress(interfaces.GetAddress(1), 9));
    sockets[0]->SendTo(Create<Packet>(10000), 0, InetSocketAddress(interfaces.GetAddress(2), 9));
    sockets[0]->SendTo(Create<Packet>(100), 0, InetSocketAddress("10.0.0.99", 9));
    Simulator::Run();

    EXPECT_EQ(sockets[1]->GetRxAvailable(), 100);
    EXPECT_EQ(sockets[2]->GetRxAvailable(), 10000);
    EXPECT(sduSizes == std::vector<uint32_t>({8 + 9180, 8 + 20 + 10008 - 9160}));
}

} // namespace
