import { useEffect, useState } from "react";

/** Fetches JSON. If the server refuses, throws an error with the message from its error page. */
export async function fetchJson<T>(url: string, signal?: AbortSignal): Promise<T> {
  const response = await fetch(url, { signal });
  if (response.redirected) location.reload(); // The user was signed out.
  if (response.ok) return response.json();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  throw new Error(page.querySelector("[data-error]")?.textContent ?? "The server refused that.");
}

/** Fetches JSON whenever the URL changes. The old data stays until the new arrives. */
export function useJson<T>(url: string): { data?: T; error?: string; isLoading: boolean } {
  const [result, setResult] = useState<{ url?: string; data?: T; error?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    fetchJson<T>(url, controller.signal).then(
      (data) => setResult({ url, data }),
      (error: Error) => {
        if (controller.signal.aborted) return;
        setResult((previous) => ({ ...previous, url, error: error.message }));
      },
    );
    return () => controller.abort();
  }, [url]);
  return { data: result.data, error: result.error, isLoading: result.url !== url };
}
