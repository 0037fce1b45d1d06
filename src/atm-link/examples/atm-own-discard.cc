// SPDX-License-Identifier: GPL-2.0-only

// A discard rule of one's own: no circuit may begin a frame while it has many cells queued.

#include "ns3/atm-helper.h"
#include "ns3/command-line.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <iostream>

using namespace ns3;

class CircuitCap : public AtmDiscardRule
{
  public:
    static TypeId GetTypeId()
    {
        static TypeId tid =
            TypeId("ns3::CircuitCap")
                .SetParent<AtmDiscardRule>()
                .AddAttribute("Cells",
                              "The most that a circuit may have queued when a frame begins.",
                              UintegerValue(100),
                              MakeUintegerAccessor(&CircuitCap::m_cells),
                              MakeUintegerChecker<uint32_t>());
        return tid;
    }

    Verdict Judge(const AtmArrival& arrival) override
    {
        const bool refuses = arrival.startsFrame && arrival.leg.queued > m_cells;
        return refuses ? Verdict(AtmDropReason::EARLY_PACKET) : std::nullopt;
    }

  private:
    uint32_t m_cells{0};
};

const auto CIRCUIT_CAP = AtmDiscardRule::Register<CircuitCap>("circuit-cap");

int
main(int argc, char* argv[])
{
    std::string discard = "circuit-cap";
    CommandLine cmd(__FILE__);
    cmd.AddValue("discard", "The switch's rule", discard);
    cmd.Parse(argc, argv);

    const NodeContainer hosts(4);
    const auto hub = CreateObject<Node>();
    AtmHelper atm;
    atm.SetSwitchAttribute("Discard", StringValue(discard));
    const NetDeviceContainer devices = atm.InstallStar(hosts, hub);

    // Three hosts send 100 frames of 50 cells to the first, each at the line's rate.
    for (uint32_t host = 1; host < 4; ++host)
    {
        const AtmPvc pvc = atm.Connect(devices.Get(host), devices.Get(0)).value();
        for (int frame = 0; frame < 100; ++frame)
        {
            pvc.a.circuit->Send(Create<Packet>(50 * ATM_PAYLOAD_SIZE - AAL5_TRAILER_SIZE));
        }
    }
    Simulator::Run();

    const AtmPortStatistics& port = hub->GetObject<AtmSwitch>()->GetPort(0).GetStatistics();
    std::cout << "Sent " << port.cellsSent << " cells, of which " << port.cellsWasted
              << " were wasted. The longest queue was " << port.peakOccupancy << '\n';
    Simulator::Destroy();
}
