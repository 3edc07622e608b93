export const [FIRST, SECOND, PUSHED] = ["1", "2", "3"].map((digit) => `${digit}a`.repeat(20));
export const [SHOP, DB, WIKI] = ["shop", "db", "wiki"].map((uuid) => ({ uuid }));
export const PLACE = { project_uuid: "default", server_uuid: "localhost", environment_name: "production" };

export const names = (rows) => rows.map(({ name }) => name);
export const shop = (sim) => sim.application("shop");
export const runningCommit = (sim) => shop(sim).sim.currentImage;
export const isRunning = ({ status }) => status.startsWith("running");
export const variables = (sim) =>
  Object.fromEntries(
    shop(sim).sim.envs.flatMap(({ key, value, is_preview }) => (is_preview ? [] : [[key, value]])),
  );
export const tasks = (sim) =>
  shop(sim).sim.tasks.map(({ name, command, frequency }) => [name, command, frequency]);
export const deployments = (sim) => sim.state.deployments.map(({ status }) => status);
export const EXPIRE = ["expire", "echo expired", "0 3 * * *"];
