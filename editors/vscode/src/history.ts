import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { send } from "./requests";

export const HISTORY = "promptassay.history";
export const RESTORE = "promptassay.restoreVersion";

interface Version {
  version: number;
  created: string;
  origin: string;
  summary: string;
  current: boolean;
}

export async function restoreFromHistory(client: LanguageClient, uri: string): Promise<unknown> {
  const versions = (await send(client, HISTORY, { uri })) as Version[] | null;
  const version = versions && (await pickVersion(versions));
  return version ? send(client, RESTORE, { uri, version }) : undefined;
}

async function pickVersion(versions: Version[]): Promise<number | undefined> {
  if (versions.length === 0) {
    void vscode.window.showInformationMessage("This prompt has no stored versions yet. Evaluating it stores one.");
    return undefined;
  }
  const items = versions.map(({ version, created, origin, summary, current }) => ({
    version,
    label: `v${String(version)}${current ? " (current)" : ""}`,
    description: `${origin} · ${new Date(created).toLocaleString()}`,
    detail: summary,
  }));
  const options = { placeHolder: "Restore which version?", matchOnDescription: true, matchOnDetail: true };
  return (await vscode.window.showQuickPick(items, options))?.version;
}
