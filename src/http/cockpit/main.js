// Starts the cockpit: signs in with the link if there is one, and then shows the page that the address names.

import { ApiError, belongTo, get, send } from "./lib/api.js";
import { loadLanguage } from "./lib/i18n.js";
import { applyTheme } from "./lib/theme.js";
import { showPage } from "./router.js";
import { shell, signedOut } from "./shell.js";

const SIGN_IN = "#sign-in=";

/** @type {(() => void) | undefined} */
let navigate;

/** Says whether the address held a link that no longer works. */
async function useLink() {
  if (!location.hash.startsWith(SIGN_IN)) return false;
  const secret = location.hash.slice(SIGN_IN.length);
  history.replaceState(null, "", "#/");
  try {
    await send("POST", "/cockpit/session", { secret });
    return false;
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return true;
    throw error;
  }
}

async function start() {
  navigate = undefined;
  applyTheme();
  await loadLanguage();
  try {
    const isSpent = await useLink();
    /** @type {{signed_in: {user: string, is_admin: boolean} | null, max_upload_bytes: number}} */
    const { signed_in, max_upload_bytes } = await get("/cockpit/session");
    if (!signed_in) return document.body.replaceChildren(signedOut(isSpent ? "spent" : "needed", start));
    if (!belongTo(signed_in.user)) return location.replace(location.pathname);
    const session = { ...signed_in, max_upload_bytes };
    const { frame, main } = shell(session, start);
    document.body.replaceChildren(...frame);
    navigate = () => showPage(main, session, "navigate");
    void showPage(main, session, "start");
  } catch {
    document.body.replaceChildren(signedOut("offline", start));
  }
}

// A link may be another user's, so nothing that this page holds may outlive it.
addEventListener("hashchange", () => (location.hash.startsWith(SIGN_IN) ? location.reload() : navigate?.()));
addEventListener("session-ended", () => navigate && start());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", start);
await start();
