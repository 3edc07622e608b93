import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/controls.css";
import "./styles/data.css";
import "./styles/map.css";
import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { appEvents, isSignedIn, signIn } from "./api.ts";
import { useEvent, useTask } from "./hooks.ts";
import { Copyable } from "./parts/controls.tsx";
import { Notice } from "./parts/layout.tsx";
import { Shell } from "./shell.tsx";
import { applyTheme } from "./theme.ts";

function linkToken(): string | undefined {
  return /^#sign-in=(.*)/.exec(location.hash)?.[1];
}

function App() {
  const [signedIn, setSignedIn] = useState(isSignedIn() && linkToken() === undefined);
  const { busy, error, start } = useTask();

  async function followLink() {
    const token = linkToken();
    if (token === undefined) return;
    history.replaceState(null, "", "#/");
    setSignedIn(false);
    await start(() => signIn(token));
    setSignedIn(isSignedIn());
  }
  useLayoutEffect(() => void followLink(), []);
  useEvent(window, "hashchange", followLink);
  useEvent(appEvents, "signed-out", () => setSignedIn(false));

  if (signedIn) return <Shell />;
  if (busy || linkToken() !== undefined) return null;
  return (
    <main class="welcome">
      <img src="icon.svg" alt="" />
      <h1>Sign in to Stackhand</h1>
      {error && <Notice tone="bad">{error}</Notice>}
      <p class="muted">
        Run this where the gateway runs, and open the link that it prints. An agent's key does not work here.
      </p>
      <Copyable text={`stackhand dashboard --url ${new URL(".", location.href)}`} name="the command" />
    </main>
  );
}

applyTheme();
render(<App />, document.body);
