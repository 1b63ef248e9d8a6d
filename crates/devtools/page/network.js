// Requests in the page's name.

export const ACTIONS = {
  /** @type {(given: { url: string, limit: number, isShared: boolean }) => Promise<string | false | null>} Null if another frame may do better. */
  async load({ url, limit, isShared }) {
    if (!isShared && new URL(url).origin !== origin) return null;
    // A redirect could lead to any site.
    const response = await fetch(url, { redirect: "error" });
    const body = await response.blob();
    return response.ok && body.size <= limit && body.text();
  },

  /** @type {(given: { url: string, options: RequestInit }) => Promise<void>} The browser's events tell how it went. */
  async send({ url, options }) {
    // A server that lets any origin in may not let cookies in, so they go only where the request had them.
    const hasCookies = /** @type {string[][]} */ (options.headers).some(([name]) => name.toLowerCase() === "cookie");
    const credentials = hasCookies ? "include" : "same-origin";
    const request = new Request(url, { ...options, credentials, cache: "no-store" });
    await fetch(request)
      .then((response) => response.blob())
      .catch(() => {});
  },
};
