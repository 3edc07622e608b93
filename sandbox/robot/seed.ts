import type { RobotSimulator } from "./index.ts";
import type { Filter } from "./model/firewall.ts";

/** Two database machines that share a failover IP and a private network. */
export function seedDemo(robot: RobotSimulator): void {
  const primary = robot.addServer({
    name: "db-1",
    server_ip: "198.51.100.11",
    server_ipv6_net: "2001:db8:d:11::",
    product: "AX102",
    dc: "FSN1-DC18",
    firewall: { status: "active", ...databaseFilter() },
  });
  const standby = robot.addServer({
    name: "db-2",
    server_ip: "198.51.100.12",
    server_ipv6_net: "2001:db8:d:12::",
    product: "EX44",
    dc: "HEL1-DC7",
  });
  robot.addIp(primary, { ip: "198.51.100.21", traffic_warnings: true });
  robot.addFailover(primary, { ip: "198.51.100.100" });
  robot.addVSwitch({ name: "replication", vlan: 4010, servers: [primary, standby] });
  robot.addFirewallTemplate({ name: "database", ...databaseFilter() });
  robot.addKey({ name: "ops", data: `${robot.publicKey()} ops@example.com` });
  Object.assign(robot.state.rdns, {
    "198.51.100.11": "db-1.example.com",
    "198.51.100.12": "db-2.example.com",
    "198.51.100.100": "db.example.com",
  });
}

function databaseFilter(): Filter {
  const tcp = { ip_version: "ipv4", protocol: "tcp", action: "accept" };
  return {
    filter_ipv6: false,
    whitelist_hos: true,
    rules: {
      input: [
        { ...tcp, name: "ssh", dst_port: "22" },
        { ...tcp, name: "postgres", src_ip: "198.51.100.0/24", dst_port: "5432" },
        // The filter keeps no state, so answers to outgoing connections need a rule.
        { ...tcp, name: "answers", dst_port: "32768-65535", tcp_flags: "ack" },
      ],
      output: [{ name: "everything", action: "accept" }],
    },
  };
}
