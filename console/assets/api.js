// Calls the server's JSON API, once or again and again.

export const API = new URL("api/v1", location.origin + location.pathname).href;

export class ApiError extends Error {
  /** `code` is the API's, or "unreachable". */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A GET, or with a `body` a POST. Rejects with an ApiError, or with the reason of `signal`. */
export async function call(path, { body, signal } = {}) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, text;
  try {
    response = await fetch(path ? `${API}/${path}` : API, { signal, ...post });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError("unreachable", `Nothing answers at ${location.host}.`);
  }
  const answer = response.headers.get("Content-Type")?.startsWith("application/json") && JSON.parse(text);
  if (response.ok && answer) return answer;
  if (answer?.error) throw new ApiError(answer.error.code, answer.error.message);
  throw new ApiError(response.status < 500 ? "invalid" : "unavailable", text.slice(0, 300) || `HTTP ${response.status}`);
}

/** Runs `step` until `signal` aborts, with a pause after each run. It rests while the tab is hidden. */
export async function repeat(signal, pauseMs, step) {
  while (!signal.aborted) {
    if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    else await step().then(() => new Promise((wake) => setTimeout(wake, pauseMs)));
  }
}

/** Something that changes. Its state is `{ value }` or `{ error }`, and at first neither. */
export class Live extends EventTarget {
  state = {};

  set(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }

  /** Calls `show` with the state now, and after each change. */
  watch(signal, show) {
    this.addEventListener("change", () => show(this.state), { signal });
    show(this.state);
  }
}

/** The answer to a GET, kept fresh. An answer like the last is no change, so the page keeps its focus and selection. */
export class Polled extends Live {
  #last;
  #restsUntil = 0;

  constructor(path, pauseMs, signal) {
    super();
    this.refresh = () => this.#ask(path, signal);
    this.refresh().then(() => setTimeout(repeat, pauseMs, signal, pauseMs, this.refresh));
  }

  async #ask(path, signal) {
    if (Date.now() < this.#restsUntil) return;
    const state = await call(path, { signal }).then((value) => ({ value }), (error) => ({ error }));
    // The server logs each denial.
    if (state.error?.code === "forbidden") this.#restsUntil = Date.now() + 60_000;
    const text = state.error?.message ?? JSON.stringify(state.value);
    if (signal.aborted || text === this.#last) return;
    this.#last = text;
    this.set(state);
  }
}
