/** Gives each session its lender. The code that lends anything is loaded only with `--editor-tools` or `--mcp`. */
import type { Services } from "../services.ts";
import type { EditorToolHost } from "./host.ts";
import { emptyProvider, type ProviderOptions, type ToolProvider } from "./provider.ts";

export class ToolProviders {
  #counter: EditorToolHost | undefined;

  constructor(private readonly services: Services) {}

  async providerFor(place: ProviderOptions): Promise<ToolProvider> {
    const { gateway, settings } = this.services;
    if (!settings.editorTools && !settings.mcp) return emptyProvider(gateway, place);
    const { EditorToolHost, EditorToolProvider } = await import("./editor_provider.ts");
    this.#counter ??= new EditorToolHost(this.services, place.editor.capabilities);
    return new EditorToolProvider(this.services, this.#counter, place);
  }

  close(): void {
    this.#counter?.close();
  }
}
