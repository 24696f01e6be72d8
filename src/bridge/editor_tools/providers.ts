/** Gives each session its tool provider. The editor's tools are loaded only with `--editor-tools` or `--mcp`. */
import type { Services } from "../services.ts";
import type { EditorToolHost } from "./host.ts";
import { emptyProvider, type ProviderOptions, type ToolProvider } from "./provider.ts";

export class ToolProviders {
  #host: EditorToolHost | undefined;

  constructor(private readonly services: Services) {}

  async providerFor(options: ProviderOptions): Promise<ToolProvider> {
    const { gateway, settings } = this.services;
    if (!settings.editorTools && !settings.mcp) return emptyProvider(gateway, options);
    const { EditorToolHost, EditorToolProvider } = await import("./editor_provider.ts");
    this.#host ??= new EditorToolHost(this.services, options.editor.capabilities);
    return new EditorToolProvider(this.services, this.#host, options);
  }

  close(): void {
    this.#host?.close();
  }
}
