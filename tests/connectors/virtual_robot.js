// The virtual robot of vda-5050-lib, which speaks VDA 5050 2.0.0.
// Usage: node virtual_robot.js BROKER_URL SERIAL X Y BATTERY_PERCENT. It signs off when its input closes.
const { AgvController, VirtualAgvAdapter } = require("vda-5050-lib");

const [brokerUrl, serialNumber, x, y, battery] = process.argv.slice(2);
const robot = new AgvController(
  { manufacturer: "virtual", serialNumber },
  { interfaceName: "uagv", vdaVersion: "2.0.0", transport: { brokerUrl } },
  { agvAdapterType: VirtualAgvAdapter, publishVisualizationInterval: 100 },
  {
    initialPosition: { mapId: "hall", x: +x, y: +y, theta: 0, lastNodeId: "0" },
    initialBatteryCharge: +battery,
    fullBatteryChargeTime: 0.003, // hours
    tickRate: 50,
    timeLapse: 4,
  },
);
robot.start();
process.stdin.on("end", () => robot.stop().then(() => process.exit())).resume();
