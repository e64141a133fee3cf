ALTER TABLE "endpoints" ADD COLUMN "destination" TEXT, ADD COLUMN "destination_secret" TEXT;

ALTER TABLE "workspaces" ADD COLUMN "aws_external_id" UUID NOT NULL DEFAULT gen_random_uuid();
