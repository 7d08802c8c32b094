#include "lib/secrets/secrets.h"

#include <gmock/gmock.h>

#include <ctime>

namespace cutriage::secrets {
namespace {

using testing::ElementsAre;

// Put together here, so that no scanner takes this file for a leak.
std::string noise(std::size_t size) {
  std::string text;
  while (text.size() < size) text += "q7Zp3LxW9vKd2RbN";
  return text.substr(0, size);
}

TEST(Secrets, AValueWithATellingNameIsMasked) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"train --password hunter2 --lr 3", "train --password *** --lr 3"},
      {"train --hf-token=abcdef --lr 3", "train --hf-token=*** --lr 3"},
      {"export WANDB_API_KEY=abcdef; go", "export WANDB_API_KEY=***; go"},
      {"DB_PASS=p&ss;word go", "DB_PASS=*** go"},
      {"Namespace(api_key='a b c d', lr=3)", "Namespace(api_key='***', lr=3)"},
      {R"({"accessToken": "abcdef", "n": 1})", R"({"accessToken": "***", "n": 1})"},
      {R"("{\"secret\": \"abcdef\"}")", R"("{\"secret\": \"***\"}")"},
      {"['python', '--token', 'abcdef']", "['python', '--token', '***']"},
      {"  password: hunter2\n  lr: 3", "  password: ***\n  lr: 3"},
      {"aws_secret_access_key = abc/def", "aws_secret_access_key = ***"},
      {"Authorization: Basic YTpi and", "Authorization: Basic *** and"},
      {"sent Bearer " + noise(20), "sent Bearer ***"},
      {"wandb login " + noise(40), "wandb login ***"},
      {"docker login -u ada -p hunter2 hub", "docker login -u ada -p *** hub"},
      {"curl -u ada:hunter2 x", "curl -u *** x"},
      {"SERVICE_KEY=" + noise(24), "SERVICE_KEY=***"},
      {"\x1b[1mpassword\x1b[0m=\x1b[32mhunter2\x1b[0m",
       "\x1b[1mpassword\x1b[0m=\x1b[32m***\x1b[0m"},
      {"password=ab!", "password=***"},
      {R"(os.environ["HF_TOKEN"] = "plainly")", R"(os.environ["HF_TOKEN"] = "***")"},
      {"{'password': b'hunter2'}", "{'password': b'***'}"},
      {"password=SecretStr('hunter2')", "password=SecretStr('***')"},
      {R"(password="ab\"rest" n)", R"(password="***" n)"},
      {"'PASSWORD=ab'rest' n", "'PASSWORD=***' n"},
      {"DB_PWD=hunter2", "DB_PWD=***"},
      {"curl -uada:hunter2 x", "curl -u*** x"},
      {"mysql -phunter2! x", "mysql -p*** x"},
      {"https://ada:pa'ss@db", "https://***@db"},
      {"token%3Dhunter2 to%3Dhf_" + noise(34), "token%3D*** to%3D***"},
      {"password=a", "password=*"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(masked(text), expected);
    EXPECT_EQ(masked(expected), expected);
  }
}

// X stands for the secret.
void expect_masked(std::initializer_list<std::string> forms, const std::string& secret) {
  for (const std::string& form : forms) {
    const auto with = [&](const std::string& value) {
      return std::string(form).replace(form.find('X'), 1, value);
    };
    EXPECT_EQ(masked(with(secret)), with("***"));
    EXPECT_EQ(masked(with("***")), with("***"));
  }
}

TEST(Secrets, ATellingWordMayBeAnywhereInTheName) {
  expect_masked(
      {"OPENAI_API_KEY_STAGING=X", "HF_TOKEN_READ=X go", "dbPassword2: X", "JWT_SECRET_V2=X",
       "ci.github.pat=X", "AZURE_PAT=X", "mail.pwd=X", "--secret-for-upload X --lr 3"},
      "hunter");
  expect_masked(
      {"smtp_pass=X", "STORAGE_SAS=X", "TOKEN_FOR_UPLOAD=X", "KEY_2=X", "PASSWORD_FILE=X"},
      noise(20));
}

TEST(Secrets, AnySeparatorMayTieTheValueToItsName) {
  expect_masked({"db_password ...... X", "db_password......X", "| api_key | X | 3 |",
                 "│ api_key │ X │", "api_key\tX", "api_key      X", "password -> X",
                 "('DB_PASSWORD', 'X')", "<password>X</password>", "Server=db;UID=sa;PWD=X;",
                 "machine hub login ada password X", "aws configure set aws_secret_access_key X"},
                "hunter");
  expect_masked({"WANDB.API_KEY X LR 3", "['api_key', 'X', 'lr']", "using password X for it"},
                "hunter2");
  expect_masked({"wandb login --relogin --verify X", "with token X"}, noise(20));
  EXPECT_THAT(masked_words({"go", "--opts", "HUB.API_KEY", "hunter2", "LR"}),
              ElementsAre("go", "--opts", "HUB.API_KEY", "***", "LR"));
}

TEST(Secrets, TheValueOfAPairHasTheSecrecyOfItsName) {
  expect_masked({R"({"name": "API_KEY", "value": "X"})", "- name: DB_PASSWORD\n  value: X\n",
                 R"(<add key="password" value="X"/>)", "Key=DB_PASSWORD Value=X"},
                "hunter");
}

TEST(Secrets, ALiteralInASourceLineIsMasked) {
  expect_masked({R"(password: Optional[str] = "X")", R"(environ.get("HF_TOKEN", "X"))",
                 R"(getenv('API_KEY', default='X'))", R"(apiKey := "X")"},
                "hunter");
}

TEST(Secrets, ConnectionStringsAndEscapedUrlsAreMasked) {
  expect_masked(
      {"ada:X@tcp(db:3306)/runs", "ada:X@db.example:5432/runs", "sqlplus ada/X@//db:1521/a",
       R"(https://x/y?sv=2\u0026sig=X\u0026se=3)", "https://x/y?sv=2&amp;sig=X&amp;se=3"},
      "hunter");
}

TEST(Secrets, TheCredentialsOfAUrlAreMasked) {
  EXPECT_EQ(masked("s3://id:p@ss@bucket/a@b"), "s3://***@bucket/a@b");
  EXPECT_EQ(masked("redis://:pa/ss@cache:6379"), "redis://***@cache:6379");
  EXPECT_EQ(masked("https://x/y?sv=2&sig=ab%2Fcd&se=3"), "https://x/y?sv=2&sig=***&se=3");
  EXPECT_EQ(masked("https://x/y?X-Amz-Signature=abcd"), "https://x/y?X-Amz-Signature=***");
}

TEST(Secrets, ATokenThatItsIssuerMarksIsMaskedAnywhere) {
  for (const std::string prefix : {"hf_", "ghp_", "glpat-", "sk-proj-", "nvapi-", "AKIA", "eyJ"}) {
    EXPECT_EQ(masked("with (" + prefix + noise(36) + ")"), "with (***)");
    EXPECT_EQ(masked("load_" + prefix + noise(36) + "()"), "load_***()");
    EXPECT_EQ(masked("a\\n" + prefix + noise(36)), "a\\n***");
  }
}

TEST(Secrets, APrivateKeyIsMaskedAndKeepsItsLines) {
  const std::string key = "PRIVATE KEY-----";
  EXPECT_EQ(
      masked("-----BEGIN RSA " + key + "\n" + noise(64) + "\nabc=\n-----END RSA " + key + "\nlr=3"),
      "-----BEGIN RSA " + key + "\n***\n***\n-----END RSA " + key + "\nlr=3");
  EXPECT_EQ(masked("[0] " + noise(64) + "\nnext"), "[0] ***\nnext");
}

TEST(Secrets, WhatTrainingLogsSayOfTokensAndKeysStays) {
  for (const std::string text : {
           "max_tokens=512 eos_token=</s> pad_token: '[PAD]' eos_token_id=2 tokenizer=gpt2 token=5",
           "--use-auth-token --fp16 --per_token 3",
           "SyntaxError: Unexpected token: import",
           "KeyError: 'password'",
           "Missing key: model.layers.0.self_attn.weight key=DistributedDataParallel",
           "Could not load secret: CUDA out of memory",
           "Password: Killed",
           "use_auth_token=None, password=False",
           "    token = next(tokens)",
           "if password == expected: at::Token::make()",
           "tcp://node01:29500/a@b https://pytorch.org/docs file:///a",
           "hf_hub_download task-specific-learning-rate-schedule sk-learn-classifier-baseline-run",
           "PWD=/work key=0x7f3a5c21d8e04b10 mkdir -p out",
           "HF_TOKEN_PATH=/run/hf PASSWORD_FILE=users.txt API_KEY_LENGTH=32 TOKEN_POOLING=mean",
           "token_embedding=learned forward_pass=12ms secrets.py:12 ['password', 'email']",
           "the password is wrong; login failed; token Llama3 follows",
           "| max_tokens | 512 | key | weight |",
           R"({"name": "LEARNING_RATE", "value": "high"})",
           "git@github.com:a/b.git nvcr.io/pytorch:24@sha256:12ab libc.so:free@plt",
           "/home/ada@lab:8080",
           "sha256 9f2c41d07ab39f2c41d07ab39f2c41d07ab39f2c41d07ab39f2c41d07ab39f2c",
       }) {
    EXPECT_EQ(masked(text), text);
  }
}

TEST(Secrets, AnArgumentIsMaskedWholeAndNoOtherIs) {
  EXPECT_THAT(masked_words({"go", "--password", "a b c", "", "--secret=d e f", "--fp16"}),
              ElementsAre("go", "--password", "***", "", "--secret=***", "--fp16"));
  EXPECT_THAT(masked_words({"env", "DB_PASSWORD=a b c", "go"}),
              ElementsAre("env", "DB_PASSWORD=***", "go"));
  EXPECT_THAT(masked_words({"ssh", "TOKEN=abcdef go --fp16"}),
              ElementsAre("ssh", "TOKEN=*** go --fp16"));
  EXPECT_THAT(masked_words({"sh", "-c", "HF_TOKEN=abcdef nvprof ./app"}),
              ElementsAre("sh", "-c", "HF_TOKEN=*** nvprof ./app"));
}

TEST(Secrets, NothingOfASecretIsLeftBehindTheEnd) {
  std::string text = "password=hunter2hunter2";
  EXPECT_EQ(mask_secrets(text), 12);
  EXPECT_EQ(text, "password=***" + std::string(11, '\0'));
}

TEST(Secrets, NoRepetitionMakesItSlow) {
  for (const std::string unit : {"sk-", "key=", "a://", "login ", "key: ", " ", "\x1b[", "a:", "-",
                                 "aZ/", "token a.", "bearer ", "-----BEGIN PRIVATE KEY-----"}) {
    std::string text;
    while (text.size() < 500'000) text += unit;
    const std::clock_t start = std::clock();
    mask_secrets(text);
    EXPECT_LT(std::clock() - start, 3 * CLOCKS_PER_SEC) << unit;
  }
}

}  // namespace
}  // namespace cutriage::secrets
