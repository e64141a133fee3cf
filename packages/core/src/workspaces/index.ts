export { createDemoWorkspace, createWorkspace } from './create-workspace.ts';
export { deleteWorkspace } from './delete-workspace.ts';
export { requireWorkspace } from './find-workspace.ts';
export { policyOf } from './policy.ts';
export { updateWorkspace } from './update-workspace.ts';
export { metadataOf } from './metadata.ts';
export { findWorkspaceOfGuide, guideUrlOf } from './guide-link.ts';
