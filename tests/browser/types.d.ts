// The types that the cockpit's modules share. Those of the API are generated from its OpenAPI document.

type Api = import("./api.js").components["schemas"];
type Page<Item> = { items: Item[]; next_cursor: string | null };
type Query = Record<string, string | number | boolean | null | undefined>;
type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>;
type Session = { user: string; is_admin: boolean; max_upload_bytes: number };

/** What a page is given. */
type Visit = {
  /** The parts of the address after the page's name. */
  path: string[];
  query: URLSearchParams;
  session: Session;
  /** Aborted when the viewer leaves the page. */
  signal: AbortSignal;
  refresh: () => Promise<void>;
};

declare const Plotly: {
  newPlot(
    element: HTMLElement,
    traces: object[],
    layout: object,
    config: object,
  ): Promise<{ on(event: "plotly_click", listener: (click: { points: { pointNumber: number }[] }) => void): void }>;
  purge(element: HTMLElement): void;
};
