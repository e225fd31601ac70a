# Neither connection works until its variables are set.
format: 1
connections:
  mail:
    type: smtp
    host: smtp.example.com
    port: 587
    security: starttls
    sender: Contracts <contracts@example.com>
    username: contracts
    password_env: FORMAT_1_SMTP_PASSWORD
    allowed_domains: [example.com]
    timeout: 5
  hook: {type: webhook, url: "https://hooks.example.com/data", secret_env: FORMAT_1_HOOK_SECRET}
  chat: {type: webhook, url_env: FORMAT_1_CHAT_URL, ca_file: chat.pem, timeout: 2.5}
languages:
  vendite@example.com: it
notify:
  orders:
  - connection: mail
    to: [data-team@example.com, vendite@example.com]
  - {connection: hook}
  anagrafe/città vecchia:
  - {connection: chat}
