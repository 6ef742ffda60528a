import * as vscode from "vscode";

export interface Version {
  version: number;
  created: string;
  origin: string;
  summary: string;
  current: boolean;
}

export async function pickVersion(versions: Version[]): Promise<number | undefined> {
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
