/** Returns the event's target, or its nearest ancestor, that matches the selector. */
export function closestToTarget(event: Event, selector: string): HTMLElement | null {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}
