import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { send } from "./requests";

export const SHOW_REPORT = "promptassay.showReport";

let panel: vscode.WebviewPanel | undefined;

/** In a panel, since a browser on this machine cannot open a remote workspace's file. */
export async function showReport(client: LanguageClient, uri: string): Promise<unknown> {
  const made = (await send(client, SHOW_REPORT, { uri, show: false })) as { uri: string } | null;
  if (!made) return made;
  const page = await vscode.workspace.fs.readFile(client.protocol2CodeConverter.asUri(made.uri));
  if (!panel) {
    const options = { enableFindWidget: true, localResourceRoots: [] };
    panel = vscode.window.createWebviewPanel("promptassay.report", "Report", vscode.ViewColumn.Beside, options);
    panel.onDidDispose(() => (panel = undefined));
  }
  panel.webview.html = new TextDecoder().decode(page);
  panel.reveal();
  return made;
}
