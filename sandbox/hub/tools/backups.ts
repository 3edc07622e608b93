import { requireAppCoded } from "../model/apps.ts";
import { backupsOf } from "../model/backups.ts";
import { backUp, restore } from "../model/lifecycle.ts";
import { NUMBER, OK, STRING, type Tool, takesApp, text, urnOf } from "./tool.ts";

export const BACKUP_TOOLS: Tool[] = [
  {
    name: "hub_backup_app",
    description: "Archives an app's data. The app is down meanwhile.",
    inputSchema: takesApp(),
    needs: "write",
    action: "backup",
    run: (call) => backUp(call.world, requireAppCoded(call.world, urnOf(call))),
  },
  {
    name: "hub_restore_app_backup",
    description: "Replaces an app's data with a backup.",
    inputSchema: takesApp({ filename: STRING }),
    needs: "full",
    action: "restore",
    run: (call) => restore(call.world, requireAppCoded(call.world, urnOf(call)), call.args.filename),
  },
  {
    name: "hub_list_app_backups",
    description: "Lists an app's backups, newest first.",
    inputSchema: takesApp({}, { page: NUMBER, pageSize: NUMBER }),
    needs: "read",
    action: "view",
    run(call) {
      const backups = backupsOf(call.world, urnOf(call));
      const page = Number(call.args.page ?? call.world.settings.defaultBackupPage);
      const pageSize = Number(call.args.pageSize ?? 10);
      return {
        // Pages count from 1, so page 0 ends before the first backup.
        data: backups.slice((page - 1) * pageSize, page * pageSize).map(({ data, ...listed }) => listed),
        total: backups.length,
        currentPage: page,
        lastPage: Math.ceil(backups.length / pageSize),
      };
    },
  },
  {
    name: "hub_delete_backup",
    description: "Deletes one backup of an app.",
    inputSchema: takesApp({ filename: STRING }),
    needs: "full",
    action: "backup",
    run(call) {
      const backups = backupsOf(call.world, urnOf(call));
      const filename = text(call.args.filename);
      const index = backups.findIndex(({ id }) => id === filename);
      if (index >= 0) backups.splice(index, 1);
      return OK;
    },
  },
];
