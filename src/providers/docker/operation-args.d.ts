// Generated from the operations' schemas by `npm run reference`. Do not edit.
export {};

declare module "../../provider-api/call.ts" {
  interface OperationArgs {
    "docker.connect_network": { container: string; network: string; aliases?: Array<string>; ipv4_address?: string; ipv6_address?: string; link_local_addresses?: Array<string>; links?: Array<string>; driver_options?: Record<string, string>; gateway_priority?: number };
    "docker.copy_dump": { container: string; file: string; from: string };
    "docker.copy_volume": { volume: string; from: string; name?: string };
    "docker.disconnect_network": { container: string; network: string };
    "docker.get_container": { container: string };
    "docker.get_container_logs": { container: string; lines?: number };
    "docker.get_container_stats": { container: string };
    "docker.get_disk_usage": Record<string, never>;
    "docker.get_host": Record<string, never>;
    "docker.get_image": { image: string };
    "docker.get_network": { network: string };
    "docker.get_volume": { volume: string };
    "docker.list_compose_projects": Record<string, never>;
    "docker.list_containers": Record<string, never>;
    "docker.list_events": { since?: string; type?: "container" | "image" | "volume" | "network" };
    "docker.list_image_updates": { container?: string };
    "docker.list_images": Record<string, never>;
    "docker.list_networks": Record<string, never>;
    "docker.list_volumes": Record<string, never>;
    "docker.load_dump": { container: string; engine: "postgresql" | "mysql" | "mariadb" | "redis"; file: string; source?: string; copied?: boolean; database?: string; expected?: string };
    "docker.prune_unused": { categories?: Array<"containers" | "platform_containers" | "dangling_images" | "unused_images" | "undo_images" | "networks" | "build_cache" | "anonymous_volumes" | "volumes"> };
    "docker.remove_container": { container: string };
    "docker.remove_dump_job": { container: string; job: "drill" | "restore" | "dump" };
    "docker.remove_image": { image: string };
    "docker.remove_network": { network: string };
    "docker.remove_volume": { volume: string };
    "docker.restart_compose_project": { project: string };
    "docker.restart_container": { container: string };
    "docker.resume_update": { container: string };
    "docker.run_command": { container: string; command: Array<string>; user?: string; workdir?: string; timeout_seconds?: number };
    "docker.set_database_password": { container: string; engine: "postgresql" | "mysql" | "mariadb" | "redis"; user: string; password: string; previous_password: string; keep_previous?: boolean; root_password?: string };
    "docker.start_compose_project": { project: string };
    "docker.start_container": { container: string };
    "docker.stop_compose_project": { project: string };
    "docker.stop_container": { container: string };
    "docker.test_dump": { container: string; engine: "postgresql" | "mysql" | "mariadb" | "redis"; file: string; source?: string; copied?: boolean };
    "docker.update_compose_service": { project: string; service: string };
    "docker.update_container": { container: string; image?: string; image_id?: string };
  }
}
