// Calls the API with the session's cookie.

const ROOT = new URL("../..", import.meta.url).pathname.replace(/\/$/, "");
/** No other site's page can send this header, so the server takes the cookie only together with it. */
const PROOF = "X-Skillmill-Cockpit";

/** The user whom this page shows. The server refuses its requests once the cookie is another's. */
export let shownUser = "";

/** Says whether the page has shown nobody else. @param {string} user */
export function belongTo(user) {
  shownUser ||= user;
  return shownUser === user;
}

const proof = () => `user=${encodeURIComponent(shownUser)}`;

export class ApiError extends Error {
  /** @param {number} status Zero if no answer came. @param {string} [body] */
  constructor(status, body = "") {
    super(detailOf(body));
    this.status = status;
    if (status === 401) dispatchEvent(new Event("session-ended"));
  }
}

/** @param {string} body */
function detailOf(body) {
  try {
    return String(JSON.parse(body).detail ?? "");
  } catch {
    // A proxy answered, in a form of its own.
    return "";
  }
}

/** @param {string} path @param {Query} parameters Those without a value are left out. */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}` : path;
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export async function request(method, path, body) {
  const headers = { [PROOF]: proof(), "Content-Type": "application/json" };
  const response = await fetch(ROOT + path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError(0);
  });
  if (!response.ok) throw new ApiError(response.status, await response.text());
  return response;
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export async function send(method, path, body) {
  return (await request(method, path, body)).json();
}

/** @param {string} path @param {Query} [parameters] */
export function get(path, parameters = {}) {
  return send("GET", withQuery(path, parameters));
}

/** @param {string} name */
export function skillPath(name) {
  return `/skills/${encodeURIComponent(name)}`;
}

/**
 * Uses XMLHttpRequest, because fetch cannot say how much has been sent.
 * @param {File} file
 * @param {(share: number) => void} onProgress
 * @returns {Promise<Api["Uploaded"]>}
 */
export function sendFile(file, onProgress) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", ROOT + withQuery("/uploads", { name: file.name }));
    call.setRequestHeader(PROOF, proof());
    call.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 0);
    call.onloadend = () =>
      call.status === 202 ? resolve(JSON.parse(call.response)) : reject(new ApiError(call.status, call.response));
    call.send(file);
  });
}
