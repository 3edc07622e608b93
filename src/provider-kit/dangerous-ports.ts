const SERVICES_BY_PORT: Record<number, string> = {
  22: "SSH",
  1433: "SQL Server",
  1521: "Oracle",
  2019: "the Caddy admin API",
  2375: "the Docker API",
  2376: "the Docker API",
  2379: "etcd",
  3306: "MySQL",
  3389: "remote desktop",
  5432: "PostgreSQL",
  5672: "RabbitMQ",
  5900: "VNC",
  5984: "CouchDB",
  6379: "Redis",
  6432: "PgBouncer",
  6443: "the Kubernetes API",
  8123: "ClickHouse",
  8200: "Vault",
  8500: "Consul",
  9042: "Cassandra",
  9200: "Elasticsearch",
  10250: "the kubelet",
  11211: "memcached",
  15672: "the RabbitMQ console",
  27017: "MongoDB",
};

/** The admin or database service that usually listens on a port. A route to one hands over a host or its data. */
export function dangerousServiceOn(port: number): string | undefined {
  return SERVICES_BY_PORT[port];
}

export function dangerousServicesIn(from: number, to: number): string[] {
  const entries = Object.entries(SERVICES_BY_PORT).filter(
    ([port]) => Number(port) >= from && Number(port) <= to,
  );
  return [...new Set(entries.map(([, service]) => service))];
}
