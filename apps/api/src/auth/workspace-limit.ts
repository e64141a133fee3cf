// Keeps an operator to the workspaces that its key or its group names. The router checks every place in which a request
// can name one. A list leaves the others out in its SQL, so that its pages are full and its figures right.
import { hasWorkspaceInPath, matchesWorkspace, notFound, type Route, type WorkspacePatterns } from '@hookline/contract';
import type { Request } from 'express';
import { workspaceHeader } from './caller.ts';

interface Parts {
  params: Record<string, string>;
  query: unknown;
  body: unknown;
}

const workspaceIn = (fields: unknown): unknown => (Object(fields) as { workspace_id?: unknown }).workspace_id;

function findOther(workspaces: WorkspacePatterns, ids: unknown[]): string | undefined {
  return ids.find((id): id is string => typeof id === 'string' && !matchesWorkspace(workspaces, id));
}

/** The answer is the same whether or not the workspace exists. Publishing checks each of its events for itself. */
export function checkNamedWorkspaces(
  workspaces: WorkspacePatterns,
  route: Route,
  request: Request,
  parts: Parts,
): void {
  if (workspaces === null || route.access === 'publish') return;
  const inPath = hasWorkspaceInPath(route) ? parts.params.id : undefined;
  const named = [inPath, workspaceHeader(request), workspaceIn(parts.query), workspaceIn(parts.body)];
  const other = findOther(workspaces, named);
  if (other !== undefined) throw notFound('workspace', other.slice(0, 128));
}

/** A handler that forgets the limit fails, and does not leak. */
export function assertOwnWorkspaces(workspaces: WorkspacePatterns, answer: unknown): void {
  if (workspaces === null) return;
  const items = [
    answer,
    ...Object.values(Object(answer) as Record<string, unknown>).flatMap((value) =>
      Array.isArray(value) ? (value as unknown[]) : [],
    ),
  ];
  if (findOther(workspaces, items.map(workspaceIn)) !== undefined)
    throw new Error("An answer holds a workspace that is outside its caller's limit.");
}
