AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Tieout, serverless data checks and job notifications

Parameters:
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: Private subnets from which the databases can be reached. Empty for no VPC.
  SecurityGroupIds:
    Type: CommaDelimitedList
    Default: ""
    Description: Security groups for those subnets.
  HttpInVpc:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether HTTP destinations are called from the VPC too.
  AllowedRanges:
    Type: String
    Default: ""
    AllowedPattern: '^( *([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9a-fA-F:]+)/[0-9]{1,3} *(,|$))*$'
    Description: Private ranges that destinations may be in, as CIDR blocks with commas between.
  SenderAddress:
    Type: String
    Default: ""
    Description: The From address of mail, verified in SES. Empty for no mail.
  VoiceNumber:
    Type: String
    Default: ""
    Description: The AWS End User Messaging number that calls come from. Empty for no calls.
  RetentionDays:
    Type: Number
    Default: 90
    MinValue: 8
    Description: How long runs, deliveries and closed alerts are kept.
  OperatorEmail:
    Type: String
    Default: ""
    Description: Who hears Tieout's alarms about itself.
  PublicUrl:
    Type: String
    Default: ""
    AllowedPattern: ^(https://[^ ]+)?$
    Description: The address in links, if the API is behind a domain of your own.

Conditions:
  InVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]
  HttpInVpcToo: !And [!Condition InVpc, !Equals [!Ref HttpInVpc, "true"]]
  HasOperator: !Not [!Equals [!Ref OperatorEmail, ""]]

Globals:
  Function:
    Runtime: python3.13
    CodeUri: functions/
    Layers: [!Ref CoreLayer]
    MemorySize: 512
    Timeout: 60
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        POWERTOOLS_METRICS_NAMESPACE: Tieout
        TIEOUT_TABLE: !Ref Table
        TIEOUT_BUCKET: !Ref Bucket
        TIEOUT_KEY: !GetAtt Key.Arn
        TIEOUT_SIGNING_SECRET: !GetAtt SigningSecret.Id
        TIEOUT_EVENT_BUS: !Ref Bus
        TIEOUT_API_ID: !Ref Api
        TIEOUT_API_URL: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
        TIEOUT_PUBLIC_URL: !Ref PublicUrl
        TIEOUT_ALLOWED_RANGES: !Ref AllowedRanges
        TIEOUT_RETENTION_DAYS: !Ref RetentionDays
        TIEOUT_SCHEDULES_QUEUE: !Ref SchedulesQueue
        TIEOUT_QUERIES_QUEUE: !Ref QueriesQueue
        TIEOUT_COMPARE_QUEUE: !Ref CompareQueue
        TIEOUT_ALERTS_QUEUE: !Ref AlertsQueue
        TIEOUT_JOBS_QUEUE: !Ref JobsQueue
        TIEOUT_SLACK_QUEUE: !Ref SlackQueue
        TIEOUT_HTTP_QUEUE: !Ref HttpQueue
        TIEOUT_EMAIL_QUEUE: !Ref EmailQueue
        TIEOUT_SMS_QUEUE: !Ref SmsQueue
        TIEOUT_VOICE_QUEUE: !Ref VoiceQueue
        TIEOUT_FEISHU_QUEUE: !Ref FeishuQueue

Resources:
  # ---- State. It outlives the stack.

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: shard, AttributeType: "N"}
        - {AttributeName: due, AttributeType: "N"}
        - {AttributeName: listed_in, AttributeType: S}
        - {AttributeName: flagged_in, AttributeType: S}
        - {AttributeName: listed_at, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: timers
          KeySchema: [{AttributeName: shard, KeyType: HASH}, {AttributeName: due, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [queue, lane]}
        - IndexName: listed
          KeySchema: [{AttributeName: listed_in, KeyType: HASH}, {AttributeName: listed_at, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: flagged
          KeySchema: [{AttributeName: flagged_in, KeyType: HASH}, {AttributeName: listed_at, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - {Id: rows, Status: Enabled, Prefix: rows/, ExpirationInDays: 2}
          - {Id: differences, Status: Enabled, Prefix: differences/, ExpirationInDays: !Ref RetentionDays}
          - {Id: results, Status: Enabled, Prefix: items/results/, ExpirationInDays: !Ref RetentionDays}

  Key:
    Type: AWS::KMS::Key
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Encrypts the secrets that Tieout stores
      EnableKeyRotation: true
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}
            Action: kms:*
            Resource: "*"
          - Sid: AlarmsToTheOperatorTopic
            Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: "*"

  SigningSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Signs Tieout's links. Replacing it voids those that have been sent.
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  # ---- Queues. On the FIFO ones, a message group is a lane of one source or one recipient.

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  FifoDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  SchedulesQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 8}

  QueriesQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 915
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FifoDeadLetters.Arn, maxReceiveCount: 8}

  CompareQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 315
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 8}

  AlertsQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 8}

  JobsQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 195
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 8}

  SlackQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FifoDeadLetters.Arn, maxReceiveCount: 8}

  HttpQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FifoDeadLetters.Arn, maxReceiveCount: 8}

  EmailQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FifoDeadLetters.Arn, maxReceiveCount: 8}

  SmsQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FifoDeadLetters.Arn, maxReceiveCount: 8}

  VoiceQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FifoDeadLetters.Arn, maxReceiveCount: 8}

  FeishuQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 75
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FifoDeadLetters.Arn, maxReceiveCount: 8}

  # ---- Job events

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref AWS::StackName

  JobEvents:
    Type: AWS::Events::Rule
    Properties:
      EventBusName: !Ref Bus
      EventPattern:
        detail-type: [Job State Change]
      Targets: [{Id: jobs, Arn: !GetAtt JobsQueue.Arn}]

  AwsJobEvents:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.batch, aws.emr, aws.emr-serverless, aws.glue, aws.states]
        detail-type:
          - Batch Job State Change
          - EMR Step Status Change
          - EMR Serverless Job Run State Change
          - Glue Job State Change
          - Glue Job Run Status
          - Step Functions Execution Status Change
      Targets: [{Id: jobs, Arn: !GetAtt JobsQueue.Arn}]

  JobsQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref JobsQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt JobsQueue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: [!GetAtt JobEvents.Arn, !GetAtt AwsJobEvents.Arn]

  # ---- Rights that several functions share. On AWS `sqs:SendMessage*` is one action; the emulator has a second.

  ReadsRecords:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Reads the table, and the large records that are kept in the bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query]
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub ${Bucket.Arn}/items/*

  ReadsProjectSecrets:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Reads the Secrets Manager secrets that projects may name
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:tieout/*

  StartsRunsAndDeliveries:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Creates runs and deliveries, and queues them
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["run#*", "delivery#*"]
          - Effect: Allow
            Action: sqs:SendMessage*
            Resource:
              - !GetAtt QueriesQueue.Arn
              - !GetAtt SlackQueue.Arn
              - !GetAtt HttpQueue.Arn
              - !GetAtt EmailQueue.Arn
              - !GetAtt SmsQueue.Arn
              - !GetAtt VoiceQueue.Arn
              - !GetAtt FeishuQueue.Arn

  Delivers:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Records attempts, and signs links
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["delivery#*", "burst#*"]
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !GetAtt SigningSecret.Id

  DecidesGates:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Records jobs' events, and announces their gates
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["job_run#*", "job_watch#*", "seen_job#*"]
          - Effect: Allow
            Action: [kms:Encrypt, kms:Decrypt]
            Resource: !GetAtt Key.Arn
            Condition:
              StringEqualsIfExists: {"kms:EncryptionContext:use": [task_token]}
          - Effect: Allow
            Action: events:PutEvents
            Resource: !GetAtt Bus.Arn
          - Effect: Allow
            Action: [states:SendTaskSuccess, states:SendTaskFailure]
            Resource: "*"  # these take no resource

  # ---- Functions. The mappings are spelled out, since SAM's own would let each function read every queue.

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata:
      BuildMethod: makefile
    Properties:
      ContentUri: layers/core/
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  SchedulerFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: scheduler.handler.handler
      Policies:
        - !Ref ReadsRecords
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt SchedulesQueue.Arn
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !Sub ${Table.Arn}/index/timers
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["schedule#*", "run#*"]
            - Effect: Allow
              Action: sqs:SendMessage*
              Resource:
                - !GetAtt SchedulesQueue.Arn
                - !GetAtt QueriesQueue.Arn
                - !GetAtt CompareQueue.Arn
                - !GetAtt AlertsQueue.Arn
                - !GetAtt JobsQueue.Arn
                - !GetAtt SlackQueue.Arn
                - !GetAtt HttpQueue.Arn
                - !GetAtt EmailQueue.Arn
                - !GetAtt SmsQueue.Arn
                - !GetAtt VoiceQueue.Arn
                - !GetAtt FeishuQueue.Arn
      Events:
        Tick:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)

  SchedulerMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref SchedulerFunction
      EventSourceArn: !GetAtt SchedulesQueue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]

  QueryFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: query.handler.handler
      Timeout: 900
      MemorySize: 384  # it mostly waits, and streams its rows to a file
      EphemeralStorage: {Size: 1024}
      VpcConfig: !If
        - InVpc
        - {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}
        - !Ref AWS::NoValue
      Policies:
        - !Ref ReadsRecords
        - !Ref ReadsProjectSecrets
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt QueriesQueue.Arn
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["run#*"]
            - Effect: Allow
              Action: sqs:SendMessage*
              Resource: !GetAtt CompareQueue.Arn
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/rows/*
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !GetAtt Key.Arn
              Condition:
                StringEqualsIfExists: {"kms:EncryptionContext:use": [source]}

  QueryMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref QueryFunction
      EventSourceArn: !GetAtt QueriesQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  CompareFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: compare.handler.handler
      Timeout: 300
      MemorySize: 1769  # one whole core
      EphemeralStorage: {Size: 4096}
      Policies:
        - !Ref ReadsRecords
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt CompareQueue.Arn
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["run#*"]
            - Effect: Allow
              Action: sqs:SendMessage*
              Resource: [!GetAtt QueriesQueue.Arn, !GetAtt AlertsQueue.Arn, !GetAtt JobsQueue.Arn]
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub ${Bucket.Arn}/rows/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/differences/*
            - Effect: Allow
              Action: events:PutEvents
              Resource: !GetAtt Bus.Arn

  CompareMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref CompareFunction
      EventSourceArn: !GetAtt CompareQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  AlertsFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: alerts.handler.handler
      Policies:
        - !Ref ReadsRecords
        - !Ref StartsRunsAndDeliveries
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt AlertsQueue.Arn
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["alert#*", "outage#*", "history#*", "result_shard#*"]

  AlertsMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref AlertsFunction
      EventSourceArn: !GetAtt AlertsQueue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]

  JobsFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: jobs.handler.handler
      Timeout: 180
      Policies:
        - !Ref ReadsRecords
        - !Ref StartsRunsAndDeliveries
        - !Ref DecidesGates
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt JobsQueue.Arn
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["rejected_event#*"]
            - Effect: Allow
              Action: glue:GetJobRuns
              Resource: !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:job/*

  JobsMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref JobsFunction
      EventSourceArn: !GetAtt JobsQueue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]

  SlackFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notify_slack.handler.handler
      Policies:
        - !Ref ReadsRecords
        - !Ref ReadsProjectSecrets
        - !Ref Delivers
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt SlackQueue.Arn
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !GetAtt Key.Arn
              Condition:
                StringEqualsIfExists: {"kms:EncryptionContext:use": [slack]}

  SlackMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref SlackFunction
      EventSourceArn: !GetAtt SlackQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  HttpFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notify_http.handler.handler
      VpcConfig: !If
        - HttpInVpcToo
        - {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}
        - !Ref AWS::NoValue
      Policies:
        - !Ref ReadsRecords
        - !Ref ReadsProjectSecrets
        - !Ref Delivers
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt HttpQueue.Arn
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !GetAtt Key.Arn
              Condition:
                StringEqualsIfExists: {"kms:EncryptionContext:use": [http]}

  HttpMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref HttpFunction
      EventSourceArn: !GetAtt HttpQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  FeishuFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notify_feishu.handler.handler
      Policies:
        - !Ref ReadsRecords
        - !Ref ReadsProjectSecrets
        - !Ref Delivers
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt FeishuQueue.Arn
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !GetAtt Key.Arn
              Condition:
                StringEqualsIfExists: {"kms:EncryptionContext:use": [feishu, feishu_app]}

  FeishuMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref FeishuFunction
      EventSourceArn: !GetAtt FeishuQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  EmailFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notify_email.handler.handler
      Environment:
        Variables:
          TIEOUT_SENDER: !Ref SenderAddress
      Policies:
        - !Ref ReadsRecords
        - !Ref Delivers
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt EmailQueue.Arn
            - Effect: Allow
              Action: ses:SendEmail
              Resource: "*"  # the identity may be the address or its domain

  EmailMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref EmailFunction
      EventSourceArn: !GetAtt EmailQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  SmsFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notify_sms.handler.handler
      Policies:
        - !Ref ReadsRecords
        - !Ref Delivers
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt SmsQueue.Arn
            - Effect: Allow
              Action: sns:Publish
              NotResource: !Sub arn:${AWS::Partition}:sns:*:*:*  # to phone numbers, and to no topic

  SmsMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref SmsFunction
      EventSourceArn: !GetAtt SmsQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  VoiceFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notify_voice.handler.handler
      Environment:
        Variables:
          TIEOUT_VOICE_NUMBER: !Ref VoiceNumber
      Policies:
        - !Ref ReadsRecords
        - !Ref Delivers
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt VoiceQueue.Arn
            - Effect: Allow
              Action: sms-voice:SendVoiceMessage
              Resource: !Sub arn:${AWS::Partition}:sms-voice:${AWS::Region}:${AWS::AccountId}:*

  VoiceMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref VoiceFunction
      EventSourceArn: !GetAtt VoiceQueue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: api.handler.handler
      Timeout: 29
      MemorySize: 1769
      Environment:
        Variables:
          TIEOUT_QUERY_FUNCTION: !Ref QueryFunction
          TIEOUT_SLACK_FUNCTION: !Ref SlackFunction
          TIEOUT_HTTP_FUNCTION: !Ref HttpFunction
          TIEOUT_EMAIL_FUNCTION: !Ref EmailFunction
          TIEOUT_SMS_FUNCTION: !Ref SmsFunction
          TIEOUT_VOICE_FUNCTION: !Ref VoiceFunction
          TIEOUT_FEISHU_FUNCTION: !Ref FeishuFunction
      Policies:
        - !Ref ReadsRecords
        - !Ref ReadsProjectSecrets
        - !Ref StartsRunsAndDeliveries
        - !Ref DecidesGates
        - Statement:
            - Effect: Allow
              Action: [dynamodb:UpdateItem, dynamodb:DeleteItem]
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !Sub ${Table.Arn}/index/*
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub ${Bucket.Arn}/differences/*
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource: !GetAtt SigningSecret.Id
            - Effect: Allow
              Action: kms:Encrypt
              Resource: !GetAtt Key.Arn
            # It can store any secret, but read only what it takes to verify Feishu's callbacks.
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !GetAtt Key.Arn
              Condition:
                StringEqualsIfExists: {"kms:EncryptionContext:use": [feishu_app]}
            - Effect: Allow
              Action: sqs:SendMessage*
              Resource: [!GetAtt SchedulesQueue.Arn, !GetAtt JobsQueue.Arn]
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt QueryFunction.Arn
                - !GetAtt SlackFunction.Arn
                - !GetAtt HttpFunction.Arn
                - !GetAtt EmailFunction.Arn
                - !GetAtt SmsFunction.Arn
                - !GetAtt VoiceFunction.Arn
                - !GetAtt FeishuFunction.Arn

  # ---- The API. Its function does the routing and the authentication.

  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  ApiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  ApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: $default
      Target: !Sub integrations/${ApiIntegration}

  ApiStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 200, ThrottlingBurstLimit: 400}

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ApiFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  # ---- Tieout watching itself. These go through SNS, so they work when Tieout does not.

  OperatorTopic:
    Type: AWS::SNS::Topic
    Properties:
      KmsMasterKeyId: !Ref Key

  OperatorSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasOperator
    Properties:
      TopicArn: !Ref OperatorTopic
      Protocol: email
      Endpoint: !Ref OperatorEmail

  SilentSchedulerAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The scheduler has not ticked, so no schedule, repeat or deadline is kept.
      Namespace: Tieout
      MetricName: TimerLateness
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: SampleCount
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref OperatorTopic]

  LateTimersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A timer has been due for over 15 minutes. Run `tieout doctor`.
      Namespace: Tieout
      MetricName: TimerLateness
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 900
      TreatMissingData: notBreaching
      AlarmActions: [!Ref OperatorTopic]

  UndeliveredAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A notice could not be delivered. Run `tieout deliveries list --failed`.
      Namespace: Tieout
      MetricName: Undelivered
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref OperatorTopic]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Messages have been given up. Fix the cause, then run `tieout doctor --redrive`.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref OperatorTopic]

  FifoDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Messages have been given up. Fix the cause, then run `tieout doctor --redrive`.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt FifoDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref OperatorTopic]

  # What waits on the other queues has a due timer, which LateTimersAlarm sees.
  QueriesAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A query has waited over an hour for its turn on a source.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt QueriesQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 3600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref OperatorTopic]

  AlertsAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A result has waited over 15 minutes for the alerts function.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt AlertsQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 900
      TreatMissingData: notBreaching
      AlarmActions: [!Ref OperatorTopic]

  JobsAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An event has waited over 15 minutes for the jobs function.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt JobsQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 900
      TreatMissingData: notBreaching
      AlarmActions: [!Ref OperatorTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "properties": {"title": "Runs", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["Tieout", "RunsPassed", "service", "${AWS::StackName}"],
            ["Tieout", "RunsFailed", "service", "${AWS::StackName}"],
            ["Tieout", "RunsError", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Given up", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["Tieout", "Undelivered", "service", "${AWS::StackName}"],
            ["Tieout", "RejectedEvents", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Seconds behind", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["Tieout", "TimerLateness", "service", "${AWS::StackName}", {"label": "timers"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${SchedulesQueue.QueueName}", {"label": "schedules"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${QueriesQueue.QueueName}", {"label": "queries"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${CompareQueue.QueueName}", {"label": "compare"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${AlertsQueue.QueueName}", {"label": "alerts"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${JobsQueue.QueueName}", {"label": "jobs"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${SlackQueue.QueueName}", {"label": "slack"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${HttpQueue.QueueName}", {"label": "http"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${EmailQueue.QueueName}", {"label": "email"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${SmsQueue.QueueName}", {"label": "sms"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${VoiceQueue.QueueName}", {"label": "voice"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${FeishuQueue.QueueName}", {"label": "feishu"}]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Function errors", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/Lambda", "Errors", "FunctionName", "${SchedulerFunction}", {"label": "scheduler"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${QueryFunction}", {"label": "query"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${CompareFunction}", {"label": "compare"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${AlertsFunction}", {"label": "alerts"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${JobsFunction}", {"label": "jobs"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${ApiFunction}", {"label": "api"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${SlackFunction}", {"label": "slack"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${HttpFunction}", {"label": "http"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${EmailFunction}", {"label": "email"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${SmsFunction}", {"label": "sms"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${VoiceFunction}", {"label": "voice"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${FeishuFunction}", {"label": "feishu"}]]}}
        ]}

Outputs:
  Url:
    Description: TIEOUT_URL
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  ApiId:
    Value: !Ref Api
  ApiFunction:
    Value: !Ref ApiFunction
  EventBus:
    Value: !Ref Bus
  Table:
    Value: !Ref Table
  OperatorTopic:
    Description: Subscribe to this for Tieout's alarms about itself
    Value: !Ref OperatorTopic
